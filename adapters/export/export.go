// Package export writes the results of an output folder in the formats of other
// tools. Its memory does not grow with their number.
package export

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/urlflow/urlflow/adapters/results"
)

const (
	// maxLine holds the longest row that Flow can carry, with every byte escaped.
	maxLine    = 128 << 20
	writeBytes = 256 << 10
)

// errChanged means that the second reading of the results is not like the first. A
// run that follows a crash takes back the lines that were never committed.
var errChanged = errors.New(results.File + " was rewritten while it was read: try again")

// Summary is what an export has done.
type Summary struct {
	Rows       int64
	Unreadable results.Unreadable
	// Rest is set if some values of meta have no column of their own.
	Rest bool
}

// encoder writes rows in one format. It keeps no part of a row.
type encoder interface {
	write(*row) error
	finish() error
}

// Write writes the results that the filter admits, in the folder's order. For CSV
// and Parquet it reads them twice, first to learn their columns.
func Write(ctx context.Context, w io.Writer, folder *results.Folder, format Format, filter Filter) (Summary, error) {
	var done Summary
	columns := newTable()
	if format == CSV || format == Parquet {
		if _, err := eachRow(ctx, folder, columns.learn); err != nil {
			return done, err
		}
		columns.settle()
		done.Rest = columns.hasRest
	}
	out := bufio.NewWriterSize(w, writeBytes)
	encoder, err := format.encoder(out, columns)
	if err != nil {
		return done, err
	}
	var read int64
	done.Unreadable, err = eachRow(ctx, folder, func(r *row) error {
		if read++; !filter.admits(r.outcome) {
			return nil
		}
		done.Rows++
		return encoder.write(r)
	})
	if err != nil {
		return done, err
	}
	if read < columns.rows {
		return done, errChanged
	}
	if err := encoder.finish(); err != nil {
		return done, err
	}
	return done, out.Flush()
}

// eachRow visits each result. The row is valid until visit returns.
func eachRow(ctx context.Context, folder *results.Folder, visit func(*row) error) (results.Unreadable, error) {
	r := newRow()
	return folder.Lines(ctx, maxLine, func(text []byte) error {
		if !r.parse(text) {
			return results.ErrUnreadable
		}
		return visit(r)
	})
}
