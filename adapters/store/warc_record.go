package store

import (
	"context"
	"encoding/hex"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/internal/spool"
)

// blankLine ends a record's fields, and the record.
const blankLine = "\r\n\r\n"

// record is a WARC record whose block is head, and then body if that is not nil.
type record struct {
	kind, id, contentType string
	date                  time.Time
	// fields are further names and values, in turn. Empty values are left out.
	fields []string
	head   []byte
	body   *spool.Body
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

func newRecordID() string { return "<" + uuid.New().URN() + ">" }
