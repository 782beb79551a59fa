package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/internal/warcfield"
	"github.com/urlflow/urlflow/internal/durable"
)

// blankLine ends a record's fields, and the record.
const blankLine = "\r\n\r\n"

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

// record is a WARC record whose block is head, and then body if that is not nil.
type record struct {
	kind, id, contentType string
	date                  time.Time
	// fields are further names and values, in turn. Empty values are left out.
	fields []string
	head   []byte
	body   *spool.Body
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

// append writes a record that is not worth compressing.
func (w *warc) append(ctx context.Context, out io.Writer, r record) error {
	opening, err := w.opening(ctx, r)
	if err != nil {
		return err
	}
	return writeMember(ctx, out, w.framer, spool.Envelope{Before: opening}, r.body)
}

// opening returns a record's text up to its body. It is valid until the next.
func (w *warc) opening(ctx context.Context, r record) ([]byte, error) {
	w.digest.Reset()
	w.digest.Write(r.head)
	length := int64(len(r.head))
	if r.body != nil {
		length += r.body.Size()
		if err := r.body.CopyTo(ctx, w.digest); err != nil {
			return nil, err
		}
	}

	w.text.Reset()
	w.text.WriteString("WARC/1.1")
	w.addFields(
		"WARC-Type", r.kind, "WARC-Record-ID", r.id, "WARC-Date", r.date.UTC().Format("2006-01-02T15:04:05.000Z"),
		"WARC-Block-Digest", "sha256:"+hex.EncodeToString(w.digest.Sum(nil)),
		"Content-Type", r.contentType, "Content-Length", strconv.FormatInt(length, 10),
	)
	w.addFields(r.fields...)
	w.text.WriteString(blankLine)
	w.text.Write(r.head)
	return w.text.Bytes(), nil
}

// writeMember writes one record as a gzip member, and then what comes after it. The body may be nil.
func writeMember(ctx context.Context, out io.Writer, member *gzip.Writer, e spool.Envelope, body *spool.Body) error {
	// The writer keeps its first error for Close.
	member.Reset(out)
	_, _ = member.Write(e.Before)
	if body != nil {
		if err := body.CopyTo(ctx, member); err != nil {
			return err
		}
	}
	_, _ = member.Write([]byte(blankLine))
	if err := member.Close(); err != nil {
		return err
	}
	_, err := out.Write(e.After)
	return err
}

// addFields takes names and values in turn, and puts each value on one line.
func (w *warc) addFields(fields ...string) {
	for i := 0; i < len(fields); i += 2 {
		if strings.TrimSpace(fields[i+1]) == "" {
			continue
		}
		w.text.WriteString("\r\n" + fields[i] + ":")
		for word := range strings.FieldsSeq(fields[i+1]) {
			w.text.WriteByte(' ')
			w.text.WriteString(word)
		}
	}
}

// isPacked reports whether content of this type is compressed already.
func isPacked(contentType string) bool {
	kind := strings.ToLower(contentType)
	return slices.ContainsFunc([]string{
		"image/jpeg", "image/png", "image/gif", "image/webp", "image/avif", "video/", "audio/mp", "application/zip", "application/gzip",
	}, func(packed string) bool { return strings.HasPrefix(kind, packed) })
}

func newRecordID() string { return "<" + uuid.New().URN() + ">" }

// responseHead describes the body as it is stored, which is decoded and in one piece.
func (w *warc) responseHead(status int, received http.Header, size int64) []byte {
	w.header["Content-Length"] = []string{strconv.FormatInt(size, 10)}
	for name, values := range received {
		switch name {
		case "Content-Length", "Transfer-Encoding", "Trailer":
		case "Content-Md5", "Content-Digest", "Repr-Digest", "Digest":
			w.header["X-Archive-Orig-"+name] = values // they may be of the coded bytes
		default:
			w.header[name] = values
		}
	}
	return w.takeHead("HTTP/1.1 " + strconv.Itoa(status) + " " + http.StatusText(status))
}

func (w *warc) requestHead(target string, sent http.Header) []byte {
	_, rest, _ := strings.Cut(target, "://")
	authority, resource, _ := strings.Cut(rest, "/")
	w.header["Host"] = []string{authority}
	maps.Copy(w.header, sent)
	return w.takeHead("GET /" + resource + " HTTP/1.1")
}

// takeHead empties the header into an HTTP head, which is valid until the next.
func (w *warc) takeHead(firstLine string) []byte {
	w.head.Reset()
	w.head.WriteString(firstLine + "\r\n")
	_ = w.header.Write(&w.head) // a buffer takes all
	w.head.WriteString("\r\n")
	clear(w.header)
	return w.head.Bytes()
}
