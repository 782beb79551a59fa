package local

import (
	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// These bound a commit's memory and time, and so what a crash repeats.
const (
	maxOutboxResults = 8192
	maxOutboxText    = 16 << 20
)

// outbox holds the results of the open commit.
type outbox struct {
	onResult func(url string, result core.Result)
	results  []outgoing
	text     int
}

type outgoing struct {
	line     results.Line
	body     *spool.Body
	exchange *core.Exchange
}

func (o *outbox) add(host string, entry core.Entry, result core.Result, body *spool.Body) {
	o.results = append(o.results, outgoing{results.NewLine(host, entry, result), body, result.Exchange})
	o.text += weight(entry)
	o.onResult(entry.URL, result)
}

func (o *outbox) hasRoom() bool { return len(o.results) < maxOutboxResults && o.text < maxOutboxText }

func (o *outbox) reset() {
	clear(o.results)
	o.results, o.text = o.results[:0], 0
}

// output is the core's Output for one host.
type output struct {
	outbox *outbox
	host   *host
}

var _ core.Output = output{}

func (o output) HasRoom() bool { return o.outbox.hasRoom() }

func (o output) Emit(entry core.Entry, result core.Result) error {
	var body *spool.Body
	if result.Outcome == core.OK {
		body = o.host.lane.Body(entry.ID)
	}
	o.outbox.add(o.host.name, entry, result, body)
	return nil
}
