package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/internal/warcfield"
	"github.com/urlflow/urlflow/internal/durable"
)

// warc writes WARC 1.1 shards, with one gzip member for each record. An offset is
// that of the member with the body.
type warc struct {
	// framer writes the members that compressing would cost more than it saves.
	compressor, framer *gzip.Writer
	// These are reused from record to record.
	digest              hash.Hash
	header              http.Header
	text, head, request bytes.Buffer
}

func newWARC() *warc {
	w := &warc{digest: sha256.New(), header: http.Header{}}
	w.compressor, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // both levels are valid
	w.framer, _ = gzip.NewWriterLevel(nil, gzip.NoCompression)
	return w
}

func (*warc) extension() string { return ".warc.gz" }
func (*warc) extra(Item) int64  { return 0 }
func (*warc) trailer() []byte   { return nil }

func (w *warc) begin(shard *durable.Log, name string) error {
	return w.append(context.Background(), shard, record{
		kind: "warcinfo", id: newRecordID(), contentType: "application/warc-fields", date: time.Now(),
		fields: []string{"WARC-Filename", name},
		head:   []byte("software: urlflow\r\nformat: WARC File Format 1.1\r\n"),
	})
}

// write neither digests nor compresses: a [Packer] has done that.
func (w *warc) write(ctx context.Context, shard *durable.Log, item Item) error {
	item.Line.Offset = new(shard.Len())
	switch body := item.Body; {
	case body.Packed():
		return body.CopyTo(ctx, shard)
	case body.Envelope.Before != nil:
		return writeMember(ctx, shard, w.framer, body.Envelope, body)
	}
	return errors.New("the body was not packed for a WARC")
}

// envelope returns the text of the item's record up to its body, and the member of its
// request, if it has one. They are valid until the writer is next used.
func (w *warc) envelope(ctx context.Context, item Item) (e spool.Envelope, err error) {
	line, given := item.Line, warcfield.URI(item.Line.URL)
	answer := record{id: newRecordID(), date: cmp.Or(line.FetchedAt, time.Now()), body: item.Body}
	digest := "sha256:" + line.SHA256
	if item.Exchange == nil {
		// The fetcher spoke no HTTP, and none is made up.
		answer.kind, answer.contentType = "resource", cmp.Or(line.ContentType, "application/octet-stream")
		answer.fields = []string{"WARC-Payload-Digest", digest, "WARC-Target-URI", given}
		e.Before, err = w.opening(ctx, answer)
		return e, err
	}

	target := warcfield.URI(item.Exchange.URL)
	w.request.Reset()
	if err := w.append(ctx, &w.request, record{
		kind: "request", id: newRecordID(), contentType: "application/http;msgtype=request", date: answer.date,
		fields: []string{"WARC-Target-URI", target, "WARC-Concurrent-To", answer.id},
		head:   w.requestHead(target, item.Exchange.RequestHeader),
	}); err != nil {
		return e, err
	}
	e.After = w.request.Bytes()

	if line.FinalURL == "" {
		given = ""
	}
	answer.kind, answer.contentType = "response", "application/http;msgtype=response"
	answer.fields = []string{"WARC-Payload-Digest", digest, "WARC-Target-URI", target, warcfield.RequestedURI, given}
	answer.head = w.responseHead(cmp.Or(line.Status, http.StatusOK), item.Exchange.ResponseHeader, item.Body.Size())
	e.Before, err = w.opening(ctx, answer)
	return e, err
}
