// Package flowrow is the encoding of the rows in YTsaurus Flow's messages and
// keys, and the schemas that describe them.
package flowrow

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Type is how a value is encoded.
type Type uint8

// The types, by their codes on the wire.
const (
	Null      Type = 0x02
	Int64     Type = 0x03
	Uint64    Type = 0x04
	Double    Type = 0x05
	Boolean   Type = 0x06
	String    Type = 0x10
	Any       Type = 0x11
	Composite Type = 0x12
)

// Value is one cell of a row.
type Value struct {
	// Column is the cell's position in the schema.
	Column uint16
	Type   Type
	// Bits holds an integer, the IEEE 754 bits of a Double, or 1 for true.
	Bits uint64
	// Bytes holds a String, or the YSON of an Any or a Composite.
	Bytes []byte
}

// Row is a list of cells. A nil Row is no row at all, which differs from an empty one.
type Row []Value

const version = 0

var errCutShort = errors.New("the row is cut short or malformed")

// Encode returns the row's bytes.
func (r Row) Encode() []byte {
	if r == nil {
		return nil
	}
	size := binary.MaxVarintLen64
	for _, v := range r {
		size += len(v.Bytes) + 8
	}
	out := binary.AppendUvarint(append(make([]byte, 0, size), version), uint64(len(r)))
	for _, v := range r {
		out = append(binary.AppendUvarint(out, uint64(v.Column)), byte(v.Type))
		switch v.Type {
		case Int64:
			out = binary.AppendVarint(out, int64(v.Bits))
		case Uint64:
			out = binary.AppendUvarint(out, v.Bits)
		case Double:
			out = binary.LittleEndian.AppendUint64(out, v.Bits)
		case Boolean:
			out = append(out, byte(v.Bits))
		case String, Any, Composite:
			out = append(binary.AppendUvarint(out, uint64(len(v.Bytes))), v.Bytes...)
		}
	}
	return out
}

// Decode reads a row. Its values' Bytes are slices of data.
func Decode(data []byte) (Row, error) {
	if len(data) == 0 {
		return nil, nil
	}
	r := reader{rest: data}
	if v := r.uvarint(); v != version {
		return nil, fmt.Errorf("the row has the unknown version %d", v)
	}
	const smallestValue = 2
	count := r.uvarint()
	if count > uint64(len(r.rest)/smallestValue) {
		return nil, errCutShort
	}
	row := make(Row, count)
	for i := range row {
		row[i] = r.value()
	}
	if r.err == nil && len(r.rest) > 0 {
		r.err = fmt.Errorf("%d bytes follow the row", len(r.rest))
	}
	if r.err != nil {
		return nil, r.err
	}
	return row, nil
}

// Get returns the cell of a column, which is null if the row has none.
func (r Row) Get(column int) Value {
	for _, v := range r {
		if int(v.Column) == column {
			return v
		}
	}
	return Value{Type: Null}
}

// reader gives zeros after its first error.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.rest, r.err = nil, err
	}
}

func (r *reader) value() Value {
	column, code := r.uvarint(), r.uvarint()
	v := Value{Column: uint16(column), Type: Type(code)}
	if uint64(v.Column) != column || uint64(v.Type) != code {
		r.fail(errCutShort)
	}
	switch v.Type {
	case Null:
	case Int64:
		zigzag := r.uvarint()
		v.Bits = zigzag>>1 ^ -(zigzag & 1)
	case Uint64:
		v.Bits = r.uvarint()
	case Double:
		if b := r.take(8); b != nil {
			v.Bits = binary.LittleEndian.Uint64(b)
		}
	case Boolean:
		if b := r.take(1); b != nil && b[0] == 1 {
			v.Bits = 1
		}
	case String, Any, Composite:
		v.Bytes = r.take(r.uvarint())
	default:
		r.fail(fmt.Errorf("a value has the unknown type %#x", code))
	}
	return v
}

func (r *reader) uvarint() uint64 {
	n, width := binary.Uvarint(r.rest)
	if width <= 0 {
		r.fail(errCutShort)
		return 0
	}
	r.rest = r.rest[width:]
	return n
}

// take returns nil for no bytes.
func (r *reader) take(n uint64) (taken []byte) {
	if n > uint64(len(r.rest)) {
		r.fail(errCutShort)
	} else if n > 0 {
		taken, r.rest = r.rest[:n:n], r.rest[n:]
	}
	return taken
}
