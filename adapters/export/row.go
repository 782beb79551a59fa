package export

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

const metaField = "meta"

// resultFields returns a column for each field of a result but meta. They are read
// from [results.Line], so that a new field needs nothing here.
func resultFields() (fields []column) {
	for field := range reflect.TypeFor[results.Line]().Fields() {
		c := column{kind: textKind}
		c.name, _, _ = strings.Cut(field.Tag.Get("json"), ",")
		switch field.Type {
		case reflect.TypeFor[int](), reflect.TypeFor[int64](), reflect.TypeFor[*int64]():
			c.kind = integerKind
		case reflect.TypeFor[time.Time]():
			c.kind = timeKind
		}
		if c.name != metaField {
			fields = append(fields, c)
		}
	}
	return fields
}

// member is a key of meta with its value.
type member struct{ key, value value }

// row is one result. Its parts point into its line.
type row struct {
	line    []byte
	url     value
	outcome core.Outcome
	// values has one for each of fields.
	fields []column
	values []value
	// meta also has the fields that only a later release knows.
	meta []member

	// next is the field after the one last found. Lines have them in order.
	next int
}

func newRow() *row {
	fields := resultFields()
	return &row{fields: fields, values: make([]value, len(fields))}
}

// parse makes r the result on a line, and reports whether there is one.
func (r *row) parse(line []byte) bool {
	if !utf8.Valid(line) {
		line = bytes.ToValidUTF8(line, []byte("\ufffd")) // one such byte would make readers refuse the whole export
	}
	clear(r.values)
	r.line, r.url, r.meta, r.next = line, nil, r.meta[:0], 0
	s, hasOutcome := scanner{text: line}, false
	valid := s.object(func(key value) bool {
		name := key.text()
		if string(name) == metaField && s.peek() == '{' {
			return s.object(func(key value) bool { return r.takeMeta(&s, key) })
		}
		i := r.find(name)
		if i < 0 {
			return r.takeMeta(&s, key)
		}
		v, ok := s.value()
		if !ok || v.isNull() {
			return ok
		}
		switch r.values[i] = v; string(name) {
		case "url":
			r.url = v
		case "outcome":
			if text := v.text(); string(text) != string(r.outcome) { // most rows need no new string
				r.outcome = core.Outcome(text)
			}
			hasOutcome = r.outcome != ""
		}
		return fits(v, r.fields[i].kind)
	})
	return valid && s.ended() && hasOutcome
}

func (r *row) takeMeta(s *scanner, key value) bool {
	v, ok := s.value()
	r.meta = append(r.meta, member{key, v})
	return ok
}

// find returns the index of a field, or -1.
func (r *row) find(name []byte) int {
	for i := r.next; i < len(r.fields); i++ {
		if r.fields[i].name == string(name) {
			r.next = i + 1
			return i
		}
	}
	return slices.IndexFunc(r.fields, func(c column) bool { return c.name == string(name) })
}

// fits reports whether v will do for a result field of that kind.
func fits(v value, k kind) bool {
	var err error
	switch k {
	case integerKind:
		_, err = v.integer()
	case timeKind:
		_, err = v.moment()
	}
	return err == nil
}
