package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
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

// warc writes WARC 1.1 shards, with one gzip member for each record. An offset is
// that of the member with the body.
type warc struct {
	// framer writes the members that compressing would cost more than it saves.
	compressor, framer *gzip.Writer
	// These are reused from record to record.
	digest     hash.Hash
	header     http.Header
	text, head bytes.Buffer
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
	fields   []string
	head     []byte
	body     *spool.Body
	compress bool
}

func (*warc) extension() string { return ".warc.gz" }
func (*warc) trailer() []byte   { return nil }

func (w *warc) begin(shard *durable.Log, name string) error {
	return w.append(context.Background(), shard, record{
		kind: "warcinfo", id: newRecordID(), contentType: "application/warc-fields", date: time.Now(),
		fields: []string{"WARC-Filename", name},
		head:   []byte("software: urlflow\r\nformat: WARC File Format 1.1\r\n"),
	})
}

func (w *warc) write(ctx context.Context, shard *durable.Log, item Item) error {
	item.Line.Offset = new(shard.Len())
	if item.Body.Packed() {
		return item.Body.CopyTo(ctx, shard)
	}
	return w.writeRecords(ctx, shard, item)
}

func (w *warc) writeRecords(ctx context.Context, shard io.Writer, item Item) error {
	line, given := item.Line, warcfield.URI(item.Line.URL)
	answer := record{id: newRecordID(), date: cmp.Or(line.FetchedAt, time.Now()), body: item.Body, compress: !isPacked(line.ContentType)}
	digest := "sha256:" + line.SHA256
	if item.Exchange == nil {
		// The fetcher spoke no HTTP, and none is made up.
		answer.kind, answer.contentType = "resource", cmp.Or(line.ContentType, "application/octet-stream")
		answer.fields = []string{"WARC-Payload-Digest", digest, "WARC-Target-URI", given}
		return w.append(ctx, shard, answer)
	}

	target := warcfield.URI(item.Exchange.URL)
	if line.FinalURL == "" {
		given = ""
	}
	answer.kind, answer.contentType = "response", "application/http;msgtype=response"
	answer.fields = []string{"WARC-Payload-Digest", digest, "WARC-Target-URI", target, warcfield.RequestedURI, given}
	answer.head = w.responseHead(cmp.Or(line.Status, http.StatusOK), item.Exchange.ResponseHeader, item.Body.Size())
	if err := w.append(ctx, shard, answer); err != nil {
		return err
	}
	return w.append(ctx, shard, record{
		kind: "request", id: newRecordID(), contentType: "application/http;msgtype=request", date: answer.date,
		fields: []string{"WARC-Target-URI", target, "WARC-Concurrent-To", answer.id},
		head:   w.requestHead(target, item.Exchange.RequestHeader),
	})
}

func (w *warc) append(ctx context.Context, shard io.Writer, r record) error {
	w.digest.Reset()
	w.digest.Write(r.head)
	length := int64(len(r.head))
	if r.body != nil {
		length += r.body.Size()
		if err := r.body.CopyTo(ctx, w.digest); err != nil {
			return err
		}
	}

	const end = "\r\n\r\n"
	w.text.Reset()
	w.text.WriteString("WARC/1.1")
	w.addFields(
		"WARC-Type", r.kind, "WARC-Record-ID", r.id, "WARC-Date", r.date.UTC().Format("2006-01-02T15:04:05.000Z"),
		"WARC-Block-Digest", "sha256:"+hex.EncodeToString(w.digest.Sum(nil)),
		"Content-Type", r.contentType, "Content-Length", strconv.FormatInt(length, 10),
	)
	w.addFields(r.fields...)
	w.text.WriteString(end)
	w.text.Write(r.head)

	member := w.framer
	if r.compress {
		member = w.compressor
	}
	// The writer keeps its first error for Close.
	member.Reset(shard)
	_, _ = member.Write(w.text.Bytes())
	if r.body != nil {
		if err := r.body.CopyTo(ctx, member); err != nil {
			return err
		}
	}
	_, _ = member.Write([]byte(end))
	return member.Close()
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
