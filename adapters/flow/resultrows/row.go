package resultrows

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/flowrow"
	"github.com/urlflow/urlflow/internal/yson"
)

// row is a result as its columns give it.
type row struct {
	results.Line
	// data is valid only as long as the node that it was read from.
	data            []byte
	hasURL, hasData bool
	// tellsSuccess is set by a column that only a success fills, even if that is null.
	tellsSuccess bool
	meta         meta
}

// Suffices reports whether rows of this schema have what [row.read] needs.
func Suffices(schema flowrow.Schema) bool {
	has := func(name string) bool { return schema.Index(name) >= 0 }
	return has("url") && (has("outcome") || has("data") || has("sha256"))
}

func (r *row) read(node *yson.Node) error {
	for i := range node.Items {
		if err := r.set(&node.Items[i]); err != nil {
			return fmt.Errorf("column %.60q: %w", node.Items[i].Key, err)
		}
	}
	switch {
	case !r.hasURL:
		return errors.New("it has no column url")
	case r.Outcome != "":
	case !r.tellsSuccess:
		return errors.New("it has none of the columns outcome, data and sha256, so it is no result. Read the output queue, not the input")
	case r.SHA256 != "", r.hasData && r.Error == "": // a required column data is empty after a failure
		r.Outcome = core.OK
	default:
		r.Outcome, r.Error = results.Unknown, cmp.Or(r.Error, "the row has no body, and no column outcome to say why")
	}
	return nil
}

func (r *row) set(column *yson.Node) (err error) {
	var count *int64
	switch column.Key {
	case "url":
		r.URL, err = text(column)
		r.hasURL = true
	case "host":
		r.Host, err = text(column)
	case "data":
		r.data, err = bytesOf(column)
		r.hasData, r.tellsSuccess = column.Kind != yson.KindEntity, true
	case "outcome":
		r.Outcome, err = outcome(column)
	case "status":
		count, err = number(column, 999)
		r.Status = int(*cmp.Or(count, new(int64)))
	case "final_url":
		r.FinalURL, err = text(column)
	case "content_type":
		r.ContentType, err = text(column)
	case "etag":
		r.ETag, err = text(column)
	case "last_modified":
		r.LastModified, err = text(column)
	case "attempts":
		count, err = number(column, math.MaxInt32)
		r.Attempts = int(*cmp.Or(count, new(int64)))
	case "fetched_at":
		r.FetchedAt, err = moment(column)
	case "duration_ms":
		r.DurationMS, err = number(column, math.MaxInt64)
	case "error":
		r.Error, err = text(column)
	case "size":
		r.Size, err = number(column, math.MaxInt64)
	case "sha256":
		r.SHA256, err = text(column)
		r.tellsSuccess = true
	default:
		if !strings.HasPrefix(column.Key, "$") { // the queue's own, such as $timestamp
			err = r.meta.add(column)
		}
	}
	return err
}

// item makes the row what a download on this machine would have given.
func (r *row) item(withBody bool, hostOf func(string) (string, error)) (item store.Item, err error) {
	host, _ := hostOf(r.URL)
	if r.Outcome == core.OK {
		host = cmp.Or(host, r.Host, string(results.Unknown)) // a body needs a folder
		item.Body, err = r.body(withBody)
	} else {
		r.Size, r.SHA256 = nil, "" // a required column has a zero
	}
	item.ID = r.id()
	line := r.Line
	line.Host, line.Meta, line.FetchedAt = host, r.meta.json(), r.FetchedAt.Truncate(time.Millisecond)
	item.Line = &line
	return item, err
}

// body checks the body if it is wanted, and fills in a size and digest that the row lacks.
func (r *row) body(wanted bool) (*spool.Body, error) {
	switch {
	case wanted && !r.hasData:
		return nil, errors.New("it is ok but has no body in a column data. Without bodies, give --store none and a new --out")
	case !r.hasData, !wanted && r.SHA256 != "" && r.Size != nil:
		return nil, nil
	}
	body := spool.Holding(bytes.Clone(r.data))
	sum := body.SHA256()
	digest := hex.EncodeToString(sum[:])
	r.SHA256, r.Size = cmp.Or(r.SHA256, digest), cmp.Or(r.Size, new(body.Size()))
	switch {
	case !wanted:
		return nil, nil
	case r.SHA256 != digest || *r.Size != body.Size():
		return nil, errors.New("its data does not match its size and sha256: the input is damaged, or data is declared as utf8, which changes bodies")
	}
	return body, nil
}

// id tells this result from every other, also from another download of the same row.
// It is stored and names bodies, so it must never change.
func (r *row) id() results.RowID {
	var micros int64
	if !r.FetchedAt.IsZero() {
		micros = r.FetchedAt.UnixMicro()
	}
	return results.NewRowID(r.URL, fmt.Sprintf("\n%s %d %d %q %s", r.Outcome, r.Status, micros, r.SHA256, r.meta.identity()))
}
