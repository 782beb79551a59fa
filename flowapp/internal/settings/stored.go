package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

// stored is what an output folder keeps of a run's settings. It has only those that
// were chosen, so that the others follow the defaults of the release that goes on.
type stored struct {
	// Values are as in flags.
	Values map[string][]string `json:"values"`
	// Withheld names the settings whose values are never stored.
	Withheld []string `json:"withheld,omitempty"`
	// Headers are the harmless ones, as in flags. WithheldHeaders names the others.
	Headers         []string `json:"headers,omitempty"`
	WithheldHeaders []string `json:"withheld_headers,omitempty"`
}

// keeping is a field's "keep" tag: what a folder keeps of that setting.
type keeping string

const (
	keepValue keeping = ""
	// keepPath is the value, as a path that holds in any working folder.
	keepPath keeping = "path"
	// keepName is only that it was given. The value may be a secret, or a program to run.
	keepName keeping = "name"
	// keepNothing is for a setting that is about one command, or about its inputs.
	keepNothing keeping = "no"
)

// everything is the value of --forget that stands for all settings.
const everything = "all"

func (f field) keeping() keeping { return keeping(f.tag.Get("keep")) }

// withheld reports whether the setting has a value that is neither stored nor printed.
func (f field) withheld() bool {
	switch f.keeping() {
	case keepNothing:
		return false
	case keepName:
		return slices.ContainsFunc(f.texts(), func(text string) bool { return text != "" })
	default:
		return holdsCredentials(f.value.Interface()) || !utf8.ValidString(strings.Join(f.texts(), " ")) // JSON would alter it
	}
}

// texts are the values of the flags that would give the setting, which has been chosen.
func (f field) texts() []string {
	if f.value.Kind() != reflect.Slice {
		return []string{fmt.Sprint(plain(f.value))}
	}
	texts := []string{}
	for _, item := range f.value.Seq2() {
		texts = append(texts, fmt.Sprint(plain(item)))
	}
	return texts
}

// lasting returns the chosen settings that outlast their run.
func (s *Settings) lasting() []field {
	return slices.DeleteFunc(s.fields(Fetch), func(f field) bool { return s.chosen&f.bit == 0 || f.keeping() == keepNothing })
}

// Stored returns what an output folder keeps of the settings, for [Settings.Over].
func (s Settings) Stored() ([]byte, error) {
	record := stored{Values: map[string][]string{}}
	for _, f := range s.lasting() {
		switch {
		case f.name == headerSetting:
			record.keepHeaders(s.Header)
		case f.withheld():
			record.Withheld = append(record.Withheld, f.name)
		case f.keeping() == keepPath:
			paths, err := absolute(f.texts())
			if err != nil {
				return nil, fmt.Errorf("--%s: %w", f.name, err)
			}
			record.Values[f.name] = paths
		case f.keeping() == keepValue:
			record.Values[f.name] = f.texts()
		}
	}
	text, err := json.Marshal(record)
	return append(text, '\n'), err
}

func absolute(paths []string) (_ []string, err error) {
	for i := 0; i < len(paths) && err == nil; i++ {
		if paths[i] != "" {
			paths[i], err = filepath.Abs(paths[i])
		}
	}
	return paths, err
}

// Over returns s with an earlier run's [Settings.Stored], or nil, in place of all that was
// neither chosen nor named in Forget. It also returns, as arguments, the settings so
// taken that differ from the defaults.
func (s Settings) Over(text []byte) (_ Settings, taken []string, err error) {
	last, err := readStored(text)
	if err != nil && !slices.Contains(s.Forget, everything) {
		return s, nil, fmt.Errorf("the stored settings are damaged (%w): add --forget %s, and give them again", err, everything)
	}
	if last, err = s.leftOf(last); err != nil {
		return s, nil, err
	}
	if flags, names := last.secrets(); len(flags) > 0 {
		return s, nil, fmt.Errorf("the last run had %s, which a folder never stores: give the same again, or go on without by adding --forget %s",
			strings.Join(flags, " and "), strings.Join(names, ","))
	}
	const cannotTake = "the last run had --%s, which this urlflow cannot take (%w): use the urlflow that made that run, or add --forget %[1]s"
	for _, name := range slices.Sorted(maps.Keys(last.Values)) {
		args, err := s.take(name, last.Values[name])
		if err != nil {
			return s, nil, fmt.Errorf(cannotTake, name, err)
		}
		taken = append(taken, args...)
	}
	args, err := s.takeHeaders(last.Headers)
	if err != nil {
		return s, nil, fmt.Errorf(cannotTake, headerSetting, err)
	}
	return s, append(taken, args...), s.Check(Fetch)
}

// readStored reads [Settings.Stored], or nil.
func readStored(text []byte) (last stored, err error) {
	if text != nil {
		err = json.Unmarshal(text, &last)
	}
	return last, err
}

// secrets returns the flags whose values are withheld, and the names of their settings.
func (r *stored) secrets() (flags, names []string) {
	for _, header := range r.WithheldHeaders {
		flags, names = append(flags, "--"+headerSetting+" "+header), []string{headerSetting}
	}
	for _, name := range r.Withheld {
		flags, names = append(flags, "--"+name), append(names, name)
	}
	return flags, names
}

// leftOf takes from the last run's settings those that s forgets, replaces or has no use for.
func (s Settings) leftOf(last stored) (stored, error) {
	var forgotten []string
	for _, given := range s.Forget {
		name := strings.ReplaceAll(strings.TrimLeft(given, "-"), "_", "-")
		_, exists := s.field(Fetch, name)
		if _, kept := last.Values[name]; !exists && !kept && !slices.Contains(last.Withheld, name) && given != everything {
			return last, fmt.Errorf("--forget %q: must name a setting, such as header, or be %s", given, everything)
		}
		forgotten = append(forgotten, name)
	}
	if slices.Contains(forgotten, everything) {
		return stored{}, nil
	}
	if slices.Contains(forgotten, headerSetting) {
		last.Headers, last.WithheldHeaders = nil, nil
	}
	lastFetcher, named := last.Values["fetcher"]
	if !named {
		usual, _ := s.field(Fetch, "fetcher")
		lastFetcher = []string{usual.tag.Get("default")}
	}
	otherFetcher := s.Chosen("fetcher") && !slices.Contains(lastFetcher, s.Fetcher)
	gone := func(name string) bool {
		f, _ := s.field(Fetch, name)
		return slices.Contains(forgotten, name) || s.Chosen(name) || otherFetcher && f.has("of-fetcher")
	}
	maps.DeleteFunc(last.Values, func(name string, _ []string) bool { return gone(name) })
	last.Withheld = slices.DeleteFunc(last.Withheld, gone)
	last.Headers, last.WithheldHeaders = slices.DeleteFunc(last.Headers, s.hasHeader), slices.DeleteFunc(last.WithheldHeaders, s.hasHeader)
	return last, nil
}

// take sets a setting that is at its default, and returns its arguments if that changes anything.
func (s *Settings) take(name string, texts []string) (args []string, _ error) {
	f, known := s.field(Fetch, name)
	switch {
	case !known:
		return nil, errors.New("there is no such setting")
	case f.keeping() == keepName || f.keeping() == keepNothing || f.name == headerSetting:
		// A folder may come from someone else, and must not name a program to run.
		return nil, errors.New("it is never read from a folder")
	}
	var value any
	if f.value.Kind() != reflect.Slice && len(texts) == 1 {
		value = texts[0]
	} else {
		items := make([]any, len(texts))
		for i, text := range texts {
			items[i] = text
		}
		value = items
	}
	usual := f.value.Interface()
	if err := assign(f.value, value); err != nil {
		return nil, err
	}
	s.chosen |= f.bit
	if !f.has("explicit") && reflect.DeepEqual(usual, f.value.Interface()) {
		return nil, nil
	}
	return f.arguments(), nil
}
