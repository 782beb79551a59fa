package settings

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Place is somewhere that settings are chosen. A field's "in" tag lists the
// places that have it; without the tag, all do.
type Place string

// The places.
const (
	// Fetch is the fetch command.
	Fetch Place = "fetch"
	// Companion is the companion's own flags and environment.
	Companion Place = "companion"
	// Spec is a Flow spec, which anyone who reaches the companion's port can send.
	Spec Place = "spec"

	anywhere Place = "*"
)

// Has reports whether a setting with this "in" tag is chosen here.
func (p Place) Has(in string) bool {
	return in == "" || p == anywhere || slices.Contains(strings.Fields(in), string(p))
}

// field is one setting of a [Settings].
type field struct {
	// name is as in a flag.
	name  string
	tag   reflect.StructTag
	value reflect.Value
	// bit stands for it in [Settings.chosen].
	bit uint64
}

// key is the setting's name in a spec.
func (f field) key() string { return strings.ReplaceAll(f.name, "-", "_") }

// has reports whether the field has this tag.
func (f field) has(tag string) bool {
	_, found := f.tag.Lookup(tag)
	return found
}

func (f field) variable() string { return variablePrefix + strings.ToUpper(f.key()) }

func (s *Settings) fields(place Place) (fields []field) {
	for goField, value := range reflect.ValueOf(s).Elem().Fields() {
		if goField.IsExported() && place.Has(goField.Tag.Get("in")) {
			fields = append(fields, field{flagName(goField), goField.Tag, value, 1 << goField.Index[0]})
		}
	}
	return fields
}

func flagName(goField reflect.StructField) string {
	if name := goField.Tag.Get("name"); name != "" {
		return name
	}
	var name strings.Builder
	for i, r := range goField.Name {
		if i > 0 && unicode.IsUpper(r) {
			name.WriteByte('-')
		}
		name.WriteRune(unicode.ToLower(r))
	}
	return name.String()
}

// field finds a setting by its name, spelled with dashes or underscores.
func (s *Settings) field(place Place, name string) (field, bool) {
	for _, f := range s.fields(place) {
		if f.name == strings.ReplaceAll(name, "_", "-") && f.name != "config" {
			return f, true
		}
	}
	return field{}, false
}

// Set sets the named setting. The value is text as in a flag, a boolean, a
// number, or a list of those.
func (s *Settings) Set(place Place, name string, value any) error {
	f, known := s.field(place, name)
	if !known {
		return fmt.Errorf("%s: there is no such setting here", name)
	}
	if err := assign(f.value, value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	s.chosen |= f.bit
	return nil
}

// InSpec reports whether a spec can have a setting of this name.
func InSpec(name string) bool {
	_, known := new(Settings).field(Spec, name)
	return known
}

// Chosen reports whether a flag, a variable, a file or a spec gave the named setting.
func (s Settings) Chosen(name string) bool {
	f, _ := s.field(anywhere, name)
	return s.chosen&f.bit != 0
}

func assign(target reflect.Value, value any) error {
	if target.Kind() != reflect.Slice {
		return assignOne(target, value)
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	list := reflect.MakeSlice(target.Type(), len(items), len(items))
	for i, item := range items {
		if err := assignOne(list.Index(i), item); err != nil {
			return err
		}
	}
	target.Set(list)
	return nil
}

func assignOne(target reflect.Value, value any) error {
	var text string
	switch v := value.(type) {
	case float64:
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case string, bool, int64, uint64:
		text = fmt.Sprint(v)
	default:
		return errors.New("must be a single value")
	}

	var err error
	var want string
	switch p := target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return p.UnmarshalText([]byte(text))
	case *string:
		*p = text
	case *bool:
		*p, err = strconv.ParseBool(text)
		want = "true or false"
	case *int:
		*p, err = strconv.Atoi(text)
		want = "a whole number"
	case *float64:
		if *p, err = strconv.ParseFloat(text, 64); math.IsNaN(*p) {
			err = strconv.ErrSyntax
		}
		want = "a number"
	case *time.Duration:
		*p, err = time.ParseDuration(text)
		want = "a time such as 500ms, 5s or 1h"
	}
	if err != nil {
		return fmt.Errorf("%q is not %s", text, want)
	}
	return nil
}

// Changed returns the settings of a Flow spec that differ from base, as a spec holds them.
func (s Settings) Changed(base Settings) map[string]any {
	changed, usual := map[string]any{}, base.fields(Spec)
	for i, f := range s.fields(Spec) {
		if f.has("explicit") && s.chosen&f.bit != 0 || !reflect.DeepEqual(f.value.Interface(), usual[i].value.Interface()) {
			changed[f.key()] = plain(f.value)
		}
	}
	return changed
}

// plain is the reverse of assign.
func plain(value reflect.Value) any {
	if value.Kind() == reflect.Slice {
		items := []any{}
		for _, item := range value.Seq2() {
			items = append(items, plain(item))
		}
		return items
	}
	switch v := value.Interface().(type) {
	case interface{ exact() string }:
		return v.exact()
	case time.Duration:
		return v.String()
	case int:
		return int64(v)
	default:
		return v
	}
}
