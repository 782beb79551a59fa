package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/internal/warcfield"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/durable"
)

// The profiles of a revisit record.
const (
	serverNotModified = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
	identicalPayload  = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
)

// warc writes WARC 1.1 shards. A row's records lie together: its redirects, its last
// answer, and how it failed. An offset is that of the last answer's gzip member.
type warc struct {
	records   *recordWriter
	heads     *headWriter
	normalize Normalize
	// before and after are the members around an item's body, or around its place if it has none.
	before, after bytes.Buffer
}

func newWARC(normalize Normalize) *warc {
	return &warc{records: newRecordWriter(), heads: newHeadWriter(), normalize: normalize}
}

// rowURI spells a row's URL as the fetcher does, which is how replay looks for it.
func (w *warc) rowURI(line *results.Line) string {
	if w.normalize != nil {
		if normal, err := w.normalize(line.URL); err == nil {
			return warcfield.URI(normal)
		}
	}
	return warcfield.URI(line.URL)
}

func (*warc) extension() string { return ".warc.gz" }
func (*warc) trailer() []byte   { return nil }

func (w *warc) begin(shard *durable.Log, name string) error {
	var member bytes.Buffer
	w.records.append(&member, record{
		kind: "warcinfo", id: newRecordID(), contentType: fieldsType, date: time.Now(),
		fields: []string{"WARC-Filename", name},
		head:   []byte("software: urlflow\r\nformat: WARC File Format 1.1\r\n"),
	})
	_, err := member.WriteTo(shard)
	return err
}

// prepare makes the records that hold no spooled body.
func (w *warc) prepare(item Item) (extra int64, kept bool) {
	line := item.Line
	if item.Unread || line.Outcome == core.InvalidURL || line.Host == "" {
		return 0, false
	}
	w.before.Reset()
	w.after.Reset()
	w.addHops(item.Redirect, dateOf(line))
	switch {
	case item.Earlier != nil:
		w.addRevisit(item)
	case !line.Outcome.Success():
		w.addFailure(line)
	case item.Body == nil:
		return 0, false
	}
	return int64(w.before.Len() + w.after.Len()), true
}

func (w *warc) write(ctx context.Context, shard *durable.Log, item Item) error {
	if _, err := w.before.WriteTo(shard); err != nil {
		return err
	}
	if item.Line.Path != "" {
		item.Line.Offset = new(shard.Len())
	}
	if err := w.writeBody(ctx, shard, item.Body); err != nil {
		return err
	}
	_, err := w.after.WriteTo(shard)
	return err
}

// writeBody neither digests nor compresses: a [Packer] has done that.
func (w *warc) writeBody(ctx context.Context, shard *durable.Log, body *spool.Body) error {
	switch {
	case body == nil:
		return nil
	case body.Packed():
		return body.CopyTo(ctx, shard)
	case body.Envelope.Before != nil:
		return writeMember(ctx, shard, w.records.framer, body.Envelope, body)
	}
	return errors.New("the body was not packed for a WARC")
}

// envelope returns the text of the item's record up to its body, and the member of its
// request, if it has one. They are valid until the writer is next used.
func (w *warc) envelope(ctx context.Context, item Item) (spool.Envelope, error) {
	line, x := item.Line, item.Exchange
	answer := w.lastAnswer(item, "response")
	answer.add("WARC-Payload-Digest", digestField(item.Body.SHA256()))
	w.after.Reset()
	if x == nil {
		// The fetcher spoke no HTTP, and none is made up.
		answer.kind, answer.contentType = "resource", cmp.Or(line.ContentType, "application/octet-stream")
	} else {
		w.addRequest(&w.after, x, answer)
		answer.head = w.heads.response(cmp.Or(line.Status, http.StatusOK), x, item.Body.Size())
		answer.markCut(x.Cut)
	}
	opening, err := w.records.opening(ctx, answer, item.Body)
	return spool.Envelope{Before: opening, After: w.after.Bytes()}, err
}

// addHops adds a chain of redirects from its start, and returns their number. None is dated
// after the row's last answer, which has the time at which its attempt began.
func (w *warc) addHops(last *core.Redirect, latest time.Time) int {
	if last == nil {
		return 0
	}
	number := w.addHops(last.Before, latest) + 1
	hop := answerTo(&last.Exchange, "response", latest)
	if !last.Sent.IsZero() && last.Sent.Before(latest) {
		hop.date = last.Sent
	}
	hop.hop = strconv.Itoa(number)
	hop.add("WARC-Payload-Digest", digestField(sha256.Sum256(last.Body)))
	hop.markCut(last.Cut)
	hop.head = append(w.heads.response(last.Status, &last.Exchange, int64(len(last.Body))), last.Body...)
	w.records.append(&w.before, hop)
	w.addRequest(&w.before, &last.Exchange, hop)
	return number
}

func (w *warc) addRevisit(item Item) {
	earlier, x, status := item.Earlier, item.Exchange, cmp.Or(item.Line.Status, http.StatusOK)
	revisit, profile := w.lastAnswer(item, "revisit"), identicalPayload
	if status == http.StatusNotModified {
		profile = serverNotModified
	}
	revisit.add("WARC-Profile", profile, "WARC-Payload-Digest", digestField(earlier.SHA256), warcfield.Size, strconv.FormatInt(earlier.Size, 10))
	if earlier.CapturedURL != "" {
		revisit.add("WARC-Refers-To-Target-URI", warcfield.URI(earlier.CapturedURL))
	}
	if !earlier.CapturedAt.IsZero() {
		revisit.add("WARC-Refers-To-Date", dateField(earlier.CapturedAt))
	}
	if x == nil {
		w.records.append(&w.after, revisit)
		return
	}
	revisit.head = w.heads.response(status, x, earlier.Size)
	w.records.append(&w.after, revisit)
	w.addRequest(&w.after, x, revisit)
}

func (w *warc) addFailure(line *results.Line) {
	var status string
	if line.Status != 0 {
		status = strconv.Itoa(line.Status)
	}
	w.records.append(&w.after, record{
		kind: "metadata", id: newRecordID(), contentType: fieldsType, date: dateOf(line), target: w.rowURI(line),
		head: appendFields(nil,
			warcfield.Outcome, string(line.Outcome), warcfield.Status, status, warcfield.FinalURL, line.FinalURL,
			warcfield.ContentType, line.ContentType, warcfield.Error, line.Error,
		),
	})
}

// addRequest overwrites the answer's head.
func (w *warc) addRequest(out *bytes.Buffer, x *core.Exchange, answer record) {
	w.records.append(out, record{
		kind: "request", id: newRecordID(), contentType: "application/http;msgtype=request",
		date: answer.date, target: answer.target, hop: answer.hop,
		fields: []string{"WARC-Concurrent-To", answer.id},
		head:   w.heads.request(answer.target, x.RequestHeader),
	})
}

// lastAnswer begins the record of the answer that ended a row. A later run's revisit names it
// by the date in its line.
func (w *warc) lastAnswer(item Item, kind string) record {
	line := item.Line
	if item.Exchange == nil {
		return record{kind: kind, id: newRecordID(), date: dateOf(line), target: w.rowURI(line)}
	}
	answer := answerTo(item.Exchange, kind, dateOf(line))
	if line.FinalURL != "" {
		answer.add(warcfield.RequestedURI, w.rowURI(line))
	}
	return answer
}

func answerTo(x *core.Exchange, kind string, date time.Time) record {
	answer := record{kind: kind, id: newRecordID(), contentType: "application/http;msgtype=response", date: date, target: warcfield.URI(x.URL)}
	if x.Address.IsValid() {
		answer.add("WARC-IP-Address", x.Address.Unmap().WithZone("").String())
	}
	return answer
}

func dateOf(line *results.Line) time.Time {
	if line.FetchedAt.IsZero() {
		return time.Now()
	}
	return line.FetchedAt
}
