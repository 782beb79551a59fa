package export

import (
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
)

const (
	// The library holds a row group, and a page of each column, until they are full. It
	// keeps a note of each to the end, so small ones would make its memory grow.
	groupBytes = 32 << 20
	pageBytes  = 128 << 10
	// It is given the values of this many cells, or this much text, at a time.
	batchCells = 64 << 10
	batchBytes = 1 << 20
)

type parquetEncoder struct {
	writer *parquet.GenericWriter[any]
	table  *table
	// batch has values for each column, and text the bytes that they point to.
	batch [][]parquet.Value
	text  []byte
	// inGroup is about the size of the row group's rows, before compression.
	inGroup int
}

func newParquetEncoder(out io.Writer, t *table) *parquetEncoder {
	// Plain values in pages of version 1 are what every reader takes.
	writer := parquet.NewGenericWriter[any](out, schemaOf(t.columns),
		parquet.DefaultEncoding(&parquet.Plain),
		parquet.DataPageVersion(1),
		parquet.DataPageStatistics(false),
		parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}),
		parquet.PageBufferSize(pageBytes),
	)
	return &parquetEncoder{writer: writer, table: t, batch: make([][]parquet.Value, len(t.columns))}
}

func (e *parquetEncoder) write(r *row) error {
	cells, err := e.table.cellsOf(r)
	if err != nil {
		return err
	}
	for i, cell := range cells {
		v, defined := parquet.NullValue(), 0
		if !cell.isNull() {
			if v, err = e.convert(cell, e.table.columns[i].kind); err != nil {
				return errChanged // the kind was chosen to hold every value
			}
			defined = 1
		}
		e.batch[i] = append(e.batch[i], v.Level(0, defined, i))
	}
	e.inGroup += len(r.line)
	if len(e.batch[0])*len(cells) < batchCells && len(e.text) < batchBytes {
		return nil
	}
	if err := e.writeBatch(); err != nil || e.inGroup < groupBytes {
		return err
	}
	e.inGroup = 0
	return e.writer.Flush()
}

func (e *parquetEncoder) convert(cell value, k kind) (parquet.Value, error) {
	switch k {
	case booleanKind:
		b, err := cell.boolean()
		return parquet.BooleanValue(b), err
	case integerKind:
		n, err := cell.integer()
		return parquet.Int64Value(n), err
	case unsignedKind:
		n, err := cell.unsigned()
		return parquet.Int64Value(int64(n)), err
	case doubleKind:
		f, err := cell.double()
		return parquet.DoubleValue(f), err
	case timeKind:
		t, err := cell.moment()
		return parquet.Int64Value(t.UnixMilli()), err
	case textKind:
		cell = cell.text()
	}
	start := len(e.text)
	e.text = append(e.text, cell...)
	return parquet.ByteArrayValue(e.text[start:]), nil
}

func (e *parquetEncoder) writeBatch() error {
	for i, column := range e.writer.ColumnWriters() {
		if _, err := column.WriteRowValues(e.batch[i]); err != nil {
			return err
		}
		e.batch[i] = e.batch[i][:0]
	}
	e.text = e.text[:0]
	return nil
}

func (e *parquetEncoder) finish() error {
	if err := e.writeBatch(); err != nil {
		return err
	}
	return e.writer.Close()
}

// orderedGroup keeps the order of its fields, which a [parquet.Group] sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func schemaOf(columns []column) *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		node := parquet.Optional(nodeOf(c.kind))
		root.Group[c.name] = node
		root.fields = append(root.fields, parquet.Group{c.name: node}.Fields()...)
	}
	return parquet.NewSchema("results", root)
}

func nodeOf(k kind) parquet.Node {
	switch k {
	case booleanKind:
		return parquet.Leaf(parquet.BooleanType)
	case integerKind:
		return parquet.Int(64)
	case unsignedKind:
		return parquet.Uint(64)
	case doubleKind:
		return parquet.Leaf(parquet.DoubleType)
	case timeKind:
		return parquet.Timestamp(parquet.Millisecond)
	case jsonKind:
		return parquet.JSON()
	}
	return parquet.String()
}
