// Package yson reads and writes YSON, the data format of YTsaurus, in its text
// and binary forms. Its API has the shape of the official Go package's.
//
// A struct field's tag is `yson:"name"`, and may go on with ",omitempty". A field
// tagged ",attr" is an attribute of the value, and one tagged ",value" is the
// value itself. Untagged fields go by their own name; "-" leaves a field out.
//
// Into an empty interface, YSON decodes as nil, bool, int64, uint64, float64,
// string, []any, map[string]any or [*ValueWithAttrs].
package yson

import (
	"reflect"
	"strings"
)

// MaxDepth is how deeply lists, maps and attributes may nest.
const MaxDepth = 256

// Format is a way to write YSON. All are read alike.
type Format int

// The formats.
const (
	FormatBinary Format = iota
	FormatText
	// FormatPretty is text, with one item on each line.
	FormatPretty
)

// ValueWithAttrs is any value that has attributes.
type ValueWithAttrs struct {
	Attrs map[string]any
	Value any
}

// The markers of binary scalars.
const (
	binaryString = 0x01
	binaryInt    = 0x02
	binaryFloat  = 0x03
	binaryFalse  = 0x04
	binaryTrue   = 0x05
	binaryUint   = 0x06
)

type field struct {
	name      string
	index     int
	omitEmpty bool
}

// layout is what a struct's tags say.
type layout struct {
	keys, attrs []field
	// value is the index of the field that is the value itself, or -1.
	value int
}

func layoutOf(t reflect.Type) layout {
	l := layout{value: -1}
	for i := range t.NumField() {
		goField := t.Field(i)
		name, options, _ := strings.Cut(goField.Tag.Get("yson"), ",")
		if name == "" {
			name = goField.Name
		}
		f := field{name: name, index: i, omitEmpty: strings.Contains(options, "omitempty")}
		switch {
		case !goField.IsExported() || name == "-":
		case strings.Contains(options, "value"):
			l.value = i
		case strings.Contains(options, "attr"):
			l.attrs = append(l.attrs, f)
		default:
			l.keys = append(l.keys, f)
		}
	}
	return l
}
