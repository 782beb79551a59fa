package flowsim

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"net/url"
	"unicode/utf8"

	"github.com/urlflow/urlflow/internal/flowrow"
)

// Message is a row of the input queue. A nil field is null.
type Message struct{ Host, URL *string }

// Messages returns a message for each URL, with the URL's host, or a null one if it has none.
func Messages(urls ...string) []Message {
	messages := make([]Message, len(urls))
	for i, text := range urls {
		messages[i].URL = &text
		if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
			messages[i].Host = new(parsed.Hostname())
		}
	}
	return messages
}

// row has the message's fields in the columns of their names, and null in any other.
func (m Message) row(schema flowrow.Schema) flowrow.Row {
	row := make(flowrow.Row, len(schema.Columns))
	for i, column := range schema.Columns {
		row[i] = flowrow.Value{Column: uint16(i), Type: flowrow.Null}
		if text := map[string]*string{"host": m.Host, "url": m.URL}[column.Name]; text != nil {
			row[i].Type, row[i].Bytes = flowrow.String, []byte(*text)
		}
	}
	return row
}

// key returns the message's key and the hash that begins it. That is not Flow's
// farm_hash, which a companion cannot tell.
func (m Message) key(schema flowrow.Schema) (key string, hash uint64) {
	row := m.row(schema)
	sum := sha256.Sum256(row.Encode())
	hash = binary.BigEndian.Uint64(sum[:])
	row[0] = flowrow.Value{Type: flowrow.Uint64, Bits: hash}
	return string(row.Encode()), hash
}

// Row is a row of the output queue, by column name. A value is a string, an
// int64, a uint64, a float64 or a bool; a null one is left out.
type Row map[string]any

// Text is the value of a string column, or "" if it is null.
func (r Row) Text(column string) string {
	text, _ := r[column].(string)
	return text
}

// readRow holds an output payload to its schema.
func readRow(payload []byte, schema flowrow.Schema) (Row, error) {
	values, err := flowrow.Decode(payload)
	switch {
	case err != nil:
		return nil, workerAborts("a malformed row: %v", err)
	case values == nil:
		return nil, jobFails("the payload is the null row")
	case len(values) != len(schema.Columns):
		return nil, jobFails("%d values for %d columns", len(values), len(schema.Columns))
	}
	row := Row{}
	for i, value := range values {
		switch column := schema.Columns[i]; {
		case int(value.Column) != i:
			return nil, jobFails("value %d has the column id %d", i, value.Column)
		case value.Type == flowrow.Null && column.Required:
			return nil, jobFails("the required column %s is null", column.Name)
		case value.Type == flowrow.Null:
		case value.Type != column.WireType():
			return nil, jobFails("the %s column %s has the type code %#x", column.Type, column.Name, value.Type)
		case column.Type == "utf8" && !utf8.Valid(value.Bytes):
			return nil, jobFails("the column %s is not valid UTF-8", column.Name)
		default:
			row[column.Name] = goValue(value)
		}
	}
	return row, nil
}

func goValue(v flowrow.Value) any {
	switch v.Type {
	case flowrow.Int64:
		return int64(v.Bits)
	case flowrow.Uint64:
		return v.Bits
	case flowrow.Double:
		return math.Float64frombits(v.Bits)
	case flowrow.Boolean:
		return v.Bits == 1
	default:
		return string(v.Bytes)
	}
}
