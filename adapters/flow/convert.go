package flow

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/urlflow/urlflow/internal/flowrow"
	"github.com/urlflow/urlflow/internal/yson"
)

// cell holds a field's value in the member that its usual type calls for.
type cell struct {
	text   []byte
	number int64
	time   time.Time
}

// converter writes a cell in a column's declared type.
type converter func(cell) (flowrow.Value, error)

// converterFor returns nil if the column cannot hold the field.
func converterFor(field resultField, column flowrow.Column) converter {
	switch field.usualType {
	case "string":
		return asText(column, func(c cell) []byte { return c.text })
	case "int64":
		return asNumber(column, field.smallest, func(c cell) int64 { return c.number })
	}
	const day = 24 * time.Hour
	units := map[string]time.Duration{
		"timestamp": time.Microsecond, "timestamp64": time.Microsecond,
		"datetime": time.Second, "datetime64": time.Second, "int64": time.Second, "uint64": time.Second, "uint32": time.Second,
		"date": day, "date32": day,
	}
	switch unit, isCounted := units[column.Type]; {
	case isCounted:
		return func(c cell) (flowrow.Value, error) {
			return flowrow.Value{Type: column.WireType(), Bits: uint64(c.time.UnixNano() / int64(unit))}, nil
		}
	case column.Type == "double":
		return asNumber(column, 64, func(c cell) int64 { return c.time.Unix() })
	}
	return asText(column, func(c cell) []byte { return c.time.UTC().AppendFormat(nil, time.RFC3339Nano) })
}

func asText(column flowrow.Column, get func(cell) []byte) converter {
	switch {
	case column.Type == "string":
		return func(c cell) (flowrow.Value, error) { return flowrow.Value{Type: flowrow.String, Bytes: get(c)}, nil }
	case column.Type == "utf8":
		return func(c cell) (flowrow.Value, error) {
			// A longer replacement could push a body over the size of a message.
			return flowrow.Value{Type: flowrow.String, Bytes: bytes.ToValidUTF8(get(c), []byte("?"))}, nil
		}
	case column.WireType() == flowrow.Any:
		return func(c cell) (flowrow.Value, error) { return asYSON(get(c)) }
	}
	return nil
}

func asNumber(column flowrow.Column, smallest int, get func(cell) int64) converter {
	bits, err := strconv.Atoi(strings.TrimPrefix(strings.TrimPrefix(column.Type, "u"), "int"))
	switch wire := column.WireType(); {
	case err == nil && bits >= smallest:
		return func(c cell) (flowrow.Value, error) { return flowrow.Value{Type: wire, Bits: uint64(get(c))}, nil }
	case wire == flowrow.Double:
		return func(c cell) (flowrow.Value, error) {
			return flowrow.Value{Type: wire, Bits: math.Float64bits(float64(get(c)))}, nil
		}
	case wire == flowrow.Any:
		return func(c cell) (flowrow.Value, error) { return asYSON(get(c)) }
	}
	return asText(column, func(c cell) []byte { return strconv.AppendInt(nil, get(c), 10) })
}

func asYSON[T int64 | []byte](value T) (flowrow.Value, error) {
	data, err := yson.MarshalFormat(value, yson.FormatBinary)
	return flowrow.Value{Type: flowrow.Any, Bytes: data}, err
}
