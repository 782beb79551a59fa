package local

import (
	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

// These bound a commit's memory and time, and so what a crash repeats.
const (
	maxOutboxResults = 8192
	maxOutboxText    = 8 << 20
)

// outbox holds the results of the next commit.
type outbox struct {
	onResult    func(url string, result core.Result)
	headersOnly bool
	items       []store.Item
	text        int
}

func (o *outbox) add(host string, f lanes.Finished) {
	item := newItem(host, f)
	item.Unread = o.headersOnly
	o.items = append(o.items, item)
	o.text += len(f.Entry.URL) + len(f.Entry.Meta)
	o.onResult(f.Entry.URL, f.Result)
}

func newItem(host string, f lanes.Finished) store.Item {
	return store.Item{
		Line: new(results.NewLine(host, f.Entry, f.Result)), Body: f.Body,
		Exchange: f.Result.Exchange, Redirect: f.Result.Redirect, Earlier: f.Earlier,
	}
}

func (o *outbox) hasRoom() bool { return len(o.items) < maxOutboxResults && o.text < maxOutboxText }

func (o *outbox) take() []store.Item {
	items := o.items
	o.items, o.text = make([]store.Item, 0, len(items)), 0
	return items
}
