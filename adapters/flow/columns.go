package flow

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/flowrow"
)

// record is all that a row can say.
type record struct {
	core.Result
	host, url string
	data      []byte
	carried   carried
}

// resultField is a column that urlflow can fill.
type resultField struct {
	name string
	// usualType is the column's type in the schema that urlflow writes itself.
	usualType string
	// get returns the field, and false if it does not apply.
	get func(*record) (cell, bool)
	// smallest is the narrowest integer type that holds a number, in bits.
	smallest int
	// optional is set for a column that the output queues of the first release lack, so
	// that a spec has it only if it is asked for.
	optional bool
}

func optional(field resultField) resultField {
	field.optional = true
	return field
}

func resultFields() []resultField {
	text := func(name string, get func(*record) string) resultField {
		return resultField{name: name, usualType: "string", get: func(r *record) (cell, bool) {
			value := get(r)
			return cell{text: []byte(clip(value))}, value != ""
		}}
	}
	number := func(name string, bits int, get func(*record) (int64, bool)) resultField {
		return resultField{name: name, usualType: "int64", smallest: bits, get: func(r *record) (cell, bool) {
			n, applies := get(r)
			return cell{number: n}, applies
		}}
	}
	return []resultField{
		text("host", func(r *record) string { return r.host }),
		text("url", func(r *record) string { return r.url }),
		{name: "data", usualType: "string", get: func(r *record) (cell, bool) { return cell{text: r.data}, r.Outcome == core.OK && !r.Unread }},
		text("outcome", func(r *record) string { return string(r.Outcome) }),
		number("status", 16, func(r *record) (int64, bool) { return int64(r.Status), r.Status != 0 }),
		text("final_url", func(r *record) string { return r.FinalURL }),
		text("content_type", func(r *record) string { return r.ContentType }),
		number("attempts", 8, func(r *record) (int64, bool) { return int64(r.Attempts), r.Attempts != 0 }),
		{name: "fetched_at", usualType: "timestamp", get: func(r *record) (cell, bool) { return cell{time: r.FetchedAt}, !r.FetchedAt.IsZero() }},
		number("duration_ms", 32, func(r *record) (int64, bool) { return r.Duration.Milliseconds(), !r.FetchedAt.IsZero() }),
		text("error", func(r *record) string { return r.Error }),
		number("size", 32, func(r *record) (int64, bool) { return r.Size, r.Measured() }),
		{name: "sha256", usualType: "string", get: func(r *record) (cell, bool) {
			return cell{text: hex.AppendEncode(nil, r.SHA256[:])}, r.Measured()
		}},
		optional(text("etag", func(r *record) string { return r.ETag })),
		optional(text("last_modified", func(r *record) string { return r.LastModified })),
	}
}

// clip bounds a text column, so that no message can make its own row too large.
func clip(text string) string { return text[:min(len(text), core.MaxURLBytes)] }

// ResultSchema is the schema of [OutputStream] with the named columns, or with the usual ones if none is named.
func ResultSchema(names ...string) (schema flowrow.Schema, err error) {
	fields := resultFields()
	var known, usual []string
	for _, field := range fields {
		if known = append(known, field.name); !field.optional {
			usual = append(usual, field.name)
		}
	}
	if len(names) == 0 {
		names = usual
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 || schema.Index(name) >= 0 {
			return schema, fmt.Errorf("%q is repeated or is not one of %s", name, strings.Join(known, ", "))
		}
		schema.Columns = append(schema.Columns, flowrow.Column{Name: name, Type: fields[i].usualType})
	}
	return schema, nil
}

// resultColumns fills a schema's columns by name.
type resultColumns []resultColumn

type resultColumn struct {
	flowrow.Column
	// get is nil for a column that is not ours.
	get     func(*record) (cell, bool)
	convert converter
}

func newResultColumns(schema flowrow.Schema, input inputColumns) (resultColumns, error) {
	fields, columns := resultFields(), resultColumns{}
	for _, declared := range schema.Columns {
		column := resultColumn{Column: declared}
		if i := slices.IndexFunc(fields, func(f resultField) bool { return f.name == declared.Name }); i >= 0 {
			column.get, column.convert = fields[i].get, converterFor(fields[i], declared)
			if column.convert == nil {
				return nil, fmt.Errorf("the column %s cannot be of type %s: declare it as %s", declared.Name, declared.Type, fields[i].usualType)
			}
		} else if declared.Required && !input.carry(declared.Name) {
			return nil, fmt.Errorf("the column %s is required, but urlflow has nothing to put in it", declared.Name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (columns resultColumns) encode(r record) (_ []byte, err error) {
	row := make(flowrow.Row, len(columns))
	for i, column := range columns {
		value := flowrow.Value{Type: flowrow.Null}
		if column.get == nil {
			value = r.carried.valueFor(column.Column)
		} else if c, applies := column.get(&r); applies {
			value, err = column.convert(c)
		}
		if value.Type == flowrow.Null && column.Required {
			value.Type = column.WireType() // a null would fail the job for good, so it gets a zero
		}
		if err != nil {
			return nil, err
		}
		value.Column = uint16(i)
		row[i] = value
	}
	return row.Encode(), nil
}
