package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/internal/warcfield"
)

const (
	// recordEnd follows a record's block.
	recordEnd = "\r\n\r\n"
	// fieldsType is that of a block which [appendFields] has made.
	fieldsType = "application/warc-fields"
)

// record is a WARC record. Fields that are empty are left out.
type record struct {
	kind, id, contentType, target, hop string
	date                               time.Time
	// fields are further names and values, in turn.
	fields []string
	// head is the block, or what of it comes before a spooled body.
	head []byte
}

func (r *record) add(fields ...string) { r.fields = append(r.fields, fields...) }

// markCut gives no reason, since a fetcher does not say whether size, time or the server was one.
func (r *record) markCut(cut bool) {
	if cut {
		r.add("WARC-Truncated", "unspecified")
	}
}

// recordWriter writes each record as one gzip member.
type recordWriter struct {
	// framer writes the members that compressing would cost more than it saves.
	framer *gzip.Writer
	// These are reused from record to record.
	digest hash.Hash
	text   []byte
}

func newRecordWriter() *recordWriter {
	framer, _ := gzip.NewWriterLevel(nil, gzip.NoCompression) // the level is valid
	return &recordWriter{framer: framer, digest: sha256.New()}
}

// append adds a record that is not worth compressing.
func (w *recordWriter) append(out *bytes.Buffer, r record) {
	// A buffer takes all.
	w.framer.Reset(out)
	_, _ = w.framer.Write(w.format(r, sha256.Sum256(r.head), 0))
	_, _ = w.framer.Write([]byte(recordEnd))
	_ = w.framer.Close()
}

// opening returns a record's text up to its body. It is valid until the next.
func (w *recordWriter) opening(ctx context.Context, r record, body *spool.Body) ([]byte, error) {
	w.digest.Reset()
	w.digest.Write(r.head)
	if err := body.CopyTo(ctx, w.digest); err != nil {
		return nil, err
	}
	return w.format(r, [sha256.Size]byte(w.digest.Sum(nil)), body.Size()), nil
}

func (w *recordWriter) format(r record, blockDigest [sha256.Size]byte, bodySize int64) []byte {
	w.text = appendFields(append(w.text[:0], "WARC/1.1\r\n"...),
		"WARC-Type", r.kind, "WARC-Record-ID", r.id, "WARC-Date", dateField(r.date), "WARC-Block-Digest", digestField(blockDigest),
		"Content-Type", r.contentType, "Content-Length", strconv.FormatInt(int64(len(r.head))+bodySize, 10),
		"WARC-Target-URI", r.target, warcfield.Hop, r.hop,
	)
	w.text = append(appendFields(w.text, r.fields...), "\r\n"...)
	w.text = append(w.text, r.head...)
	return w.text
}

// writeMember writes the record of a body as a gzip member, and then what comes after it.
func writeMember(ctx context.Context, out io.Writer, member *gzip.Writer, e spool.Envelope, body *spool.Body) error {
	// The writer keeps its first error for Close.
	member.Reset(out)
	_, _ = member.Write(e.Before)
	if err := body.CopyTo(ctx, member); err != nil {
		return err
	}
	_, _ = member.Write([]byte(recordEnd))
	if err := member.Close(); err != nil {
		return err
	}
	_, err := out.Write(e.After)
	return err
}

// appendFields takes names and values in turn, and puts each value that is not empty on one line.
func appendFields(text []byte, fields ...string) []byte {
	for i := 0; i < len(fields); i += 2 {
		if strings.TrimSpace(fields[i+1]) == "" {
			continue
		}
		text = append(append(text, fields[i]...), ':')
		for word := range strings.FieldsSeq(fields[i+1]) {
			text = append(append(text, ' '), word...)
		}
		text = append(text, "\r\n"...)
	}
	return text
}

func newRecordID() string { return "<" + uuid.New().URN() + ">" }

func dateField(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func digestField(sum [sha256.Size]byte) string { return "sha256:" + hex.EncodeToString(sum[:]) }
