package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/pelletier/go-toml/v2"
)

const variablePrefix = "URLFLOW_"

// Resolve returns the settings of a place. The flags that the command line gave,
// which were parsed into flagged, go over the variables, and those over the
// config file and the defaults.
func Resolve(place Place, line *kong.Context, flagged Settings) (Settings, error) {
	variables := map[string]string{}
	for _, variable := range os.Environ() {
		name, text, _ := strings.Cut(variable, "=")
		variables[name] = text
	}
	return Machine{Variables: variables, ReadFile: ReadSmallFile}.resolve(place, line, flagged)
}

// Machine is where a process finds the settings that are not on its command line.
type Machine struct {
	Variables map[string]string
	ReadFile  func(path string) ([]byte, error)
}

func (m Machine) resolve(place Place, line *kong.Context, flagged Settings) (Settings, error) {
	s, err := Defaults(place)
	if err != nil {
		return s, err
	}
	if path := cmp.Or(flagged.Config, m.Variables[variablePrefix+"CONFIG"]); path != "" {
		text, err := m.ReadFile(path)
		if err == nil {
			err = s.readTOML(place, text)
		}
		if err != nil {
			return s, fmt.Errorf("--config %s: %w", path, err)
		}
	}
	inFile := s.chosen
	if err := s.readVariables(place, m.Variables); err != nil {
		return s, err
	}
	s.file, s.fromFile = flagged.Config, inFile&^s.fromVariable
	flags := flagged.fields(place)
	for i, f := range s.fields(place) {
		if given(line, f.name) {
			f.value.Set(flags[i].value)
			s.contested |= s.chosen & f.bit
			s.chosen |= f.bit
			s.fromVariable &^= f.bit
			s.fromFile &^= f.bit
		}
	}
	if quiet, verbose := given(line, "quiet"), given(line, "verbose"); quiet != verbose {
		s.Quiet, s.Verbose = s.Quiet && quiet, s.Verbose && verbose // a flag overrides its opposite too
	}
	if given(line, "redo") && len(s.Redo) == 0 { // as from a shell variable that is not set
		return s, errors.New(`--redo "": must be an outcome such as too_large, a status such as 403, or a class such as 4xx`)
	}
	s.Config = ""
	return s, s.Check(place)
}

func (s *Settings) readTOML(place Place, text []byte) (err error) {
	var values map[string]any
	if err := toml.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &values); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return fmt.Errorf("line %d: %w", line, err)
		}
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		// One file may serve several commands, so another's setting is no mistake.
		if f, known := s.field(anywhere, name); !known || place.Has(f.tag.Get("in")) {
			err = errors.Join(err, s.Set(place, name, values[name]))
		}
	}
	return err
}

func (s *Settings) readVariables(place Place, variables map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		text := variables[name]
		setting, ours := strings.CutPrefix(name, variablePrefix)
		if !ours || text == "" || setting == "CONFIG" {
			continue
		}
		f, known := s.field(anywhere, strings.ToLower(setting))
		if !known {
			return fmt.Errorf("%s: there is no such setting", name)
		}
		if !place.Has(f.tag.Get("in")) {
			continue
		}
		if err := assign(f.value, f.split(text)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		s.chosen |= f.bit
		s.fromVariable |= f.bit
	}
	return nil
}

// split makes a repeatable setting's items of a variable: its lines, and the
// parts between commas unless an item may hold one.
func (f field) split(text string) any {
	if f.value.Kind() != reflect.Slice {
		return text
	}
	items := []any{}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ',' && f.tag.Get("sep") != "none" }) {
		items = append(items, strings.TrimSpace(item))
	}
	return items
}
