package lists

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
)

// parquetReader reads the rows of a Parquet file, a few at a time.
type parquetReader struct {
	fields []*field
	url    int
	// keepURL puts the URL's cell in meta too.
	keepURL bool
	// groups has the row groups not yet begun, and rows reads the one in hand.
	groups []parquet.RowGroup
	rows   parquet.Rows
	// unread is the part of batch that is still to be returned.
	batch, unread []parquet.Row
	number        int
	values        assembler
	meta          metajson.Object
}

// openParquet reads whole or, if that is nil, a copy of stream: Parquet begins at its end.
func (s *source) openParquet(whole *io.SectionReader, stream io.Reader) (_ Reader, err error) {
	if whole == nil {
		if whole, err = s.spool(stream); err != nil {
			return nil, err
		}
	}
	defer survive(&err)
	file, err := parquet.OpenFile(whole, whole.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged("Parquet", err)
	}
	if s.isPart && file.NumRows() == 0 {
		return nil, errEmptyPart
	}
	root, err := (&schema{elements: file.Metadata().Schema}).field(file.Root(), &field{})
	if err != nil {
		return nil, err
	}
	start := func() *parquetReader {
		const batchRows = 32
		r := &parquetReader{fields: root.children, groups: file.RowGroups(), batch: make([]parquet.Row, batchRows)}
		r.values.columns = make([][]parquet.Value, root.end)
		s.closers = append(s.closers, r)
		return r
	}
	columns, err := start().sample()
	if err != nil {
		return nil, err
	}
	r := start()
	if r.url, err = s.findURLs(columns); err != nil {
		return nil, err
	}
	if !r.fields[r.url].isText() && file.NumRows() > 0 {
		return nil, fmt.Errorf("its column %.40q is not text: choose another with --url-column", columns[r.url].name)
	}
	needs, err := s.findNeeds(columns)
	if err != nil {
		return nil, err
	}
	for _, need := range needs {
		r.fields[need.index].needed = &need.Needed
	}
	r.keepURL = needs.has(r.url)
	return s.resolving(needs.wrap(r), columns[r.url].name), nil
}

// survive turns a panic into an error. parquet-go panics on some damaged files.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged("Parquet", fmt.Errorf("%v", cause))
	}
}

func (r *parquetReader) sample() ([]column, error) {
	columns := make([]column, len(r.fields))
	for i, f := range r.fields {
		columns[i].name = f.name
	}
	for range sampleRows {
		if err := r.advance(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for i, f := range r.fields {
			if f.isText() {
				columns[i].see(r.text(f))
			}
		}
	}
	return columns, r.Close()
}

// advance hands the next row to r.values.
func (r *parquetReader) advance() error {
	for len(r.unread) == 0 {
		if r.rows == nil {
			if len(r.groups) == 0 {
				return io.EOF
			}
			r.rows, r.groups = r.groups[0].Rows(), r.groups[1:]
		}
		n, err := r.rows.ReadRows(r.batch)
		r.unread = r.batch[:n]
		switch {
		case err != nil && err != io.EOF: //nolint:errorlint // a wrapped EOF is a broken input, not its end
			return damaged("Parquet", err)
		case n == 0:
			if err := r.Close(); err != nil {
				return err
			}
		}
	}
	r.values.load(r.unread[0])
	r.unread = r.unread[1:]
	r.number++
	return nil
}

func (r *parquetReader) text(f *field) string {
	return strings.TrimSpace(strings.ToValidUTF8(string(r.values.columns[f.first][0].ByteArray()), "\ufffd"))
}

func (r *parquetReader) Next() (_ Row, err error) {
	defer survive(&err)
	for {
		if err := r.advance(); err != nil {
			return Row{}, err
		}
		row := Row{URL: r.text(r.fields[r.url]), Line: r.number}
		if r.values.size > MaxRowBytes {
			return r.tooLong(row.URL), nil
		}
		blank := row.URL == ""
		for i, f := range r.fields {
			if i != r.url || r.keepURL {
				r.meta.Key(f.name)
				start := len(r.meta.JSON)
				r.meta.JSON = r.values.appendField(r.meta.JSON, f)
				blank = blank && isEmptyValue(r.meta.JSON[start:])
			}
		}
		row.Meta = r.meta.Take()
		if !blank {
			return row, nil
		}
	}
}

func (r *parquetReader) tooLong(url string) Row {
	row, digest := badRow([]byte(url), r.number, problemTooLong), sha256.New()
	for _, values := range r.values.columns {
		for _, v := range values {
			digest.Write(v.Bytes())
			digest.Write([]byte{0})
		}
	}
	digest.Sum(row.Digest[:0])
	return row
}

// Close ends the row group in hand.
func (r *parquetReader) Close() error {
	rows := r.rows
	if rows == nil {
		return nil
	}
	r.rows = nil
	return rows.Close()
}
