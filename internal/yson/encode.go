package yson

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Marshal writes v as text.
func Marshal(v any) ([]byte, error) { return MarshalFormat(v, FormatText) }

// MarshalFormat writes v in the given format. A map's keys are sorted, and a nil
// pointer or interface is an entity.
func MarshalFormat(v any, format Format) ([]byte, error) {
	e := encoder{writer: writer{format: format}}
	e.value(reflect.ValueOf(v))
	if e.err != nil {
		return nil, e.err
	}
	return e.out, nil
}

type encoder struct {
	writer
	err error
}

type pair struct {
	key   string
	value reflect.Value
}

func (e *encoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		e.out = append(e.out, '#')
	case kind == reflect.Pointer || kind == reflect.Interface:
		e.value(v.Elem())
	case kind == reflect.Bool:
		e.bool(v.Bool())
	case v.CanInt():
		e.int(v.Int())
	case v.CanUint():
		e.uint(v.Uint())
	case v.CanFloat():
		e.float(v.Float())
	case kind == reflect.String:
		e.string(v.String())
	case isBytes(v.Type()):
		e.string(string(v.Bytes()))
	case kind == reflect.Slice:
		e.items('[', ']', v.Len(), func(i int) { e.value(v.Index(i)) })
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		e.pairs('{', '}', mapPairs(v))
	case kind == reflect.Struct:
		e.structure(v)
	default:
		e.err = fmt.Errorf("%s cannot be written as YSON", v.Type())
	}
}

func (e *encoder) structure(v reflect.Value) {
	if generic, ok := reflect.TypeAssert[ValueWithAttrs](v); ok {
		e.attributes(mapPairs(reflect.ValueOf(generic.Attrs)))
		e.value(reflect.ValueOf(generic.Value))
		return
	}
	l := layoutOf(v.Type())
	e.attributes(fieldPairs(v, l.attrs))
	if l.value >= 0 {
		e.value(v.Field(l.value))
		return
	}
	e.pairs('{', '}', fieldPairs(v, l.keys))
}

func (e *encoder) attributes(attrs []pair) {
	if len(attrs) > 0 {
		e.pairs('<', '>', attrs)
	}
}

func (e *encoder) pairs(opening, closing byte, pairs []pair) {
	e.items(opening, closing, len(pairs), func(i int) {
		e.key(pairs[i].key)
		e.value(pairs[i].value)
	})
}

func (e *encoder) items(opening, closing byte, n int, item func(int)) {
	if e.depth++; e.depth > MaxDepth {
		e.err = fmt.Errorf("a value is nested more than %d deep", MaxDepth)
	}
	e.out = append(e.out, opening)
	for i := 0; i < n && e.err == nil; i++ {
		e.newLine()
		item(i)
		e.out = append(e.out, ';')
	}
	e.depth--
	if n > 0 {
		e.newLine()
	}
	e.out = append(e.out, closing)
}

func mapPairs(v reflect.Value) (pairs []pair) {
	for key, value := range v.Seq2() {
		pairs = append(pairs, pair{key.String(), value})
	}
	slices.SortFunc(pairs, func(a, b pair) int { return strings.Compare(a.key, b.key) })
	return pairs
}

func fieldPairs(v reflect.Value, fields []field) (pairs []pair) {
	for _, f := range fields {
		value := v.Field(f.index)
		isEmpty := value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
		if !f.omitEmpty || !isEmpty {
			pairs = append(pairs, pair{f.name, value})
		}
	}
	return pairs
}
