package settings

import (
	"reflect"
	"slices"
	"strings"
)

// Again says what a fetch with no input needs, in the same shell, to go on with just these
// settings: the arguments, and the flags whose values the user must add, since they are
// neither stored nor printed. The settings whose flags are among changes are left to those.
func (s Settings) Again(changes []string) (args, withheld []string) {
	lasting := s.lasting()
	withFile := s.file != "" && slices.ContainsFunc(lasting, func(f field) bool { return s.fromFile&f.bit != 0 && f.withheld() })
	if withFile {
		args = []string{"--config", s.file}
	}
	for _, f := range lasting {
		switch flag := "--" + f.name; {
		case slices.Contains(changes, flag):
		case f.withheld():
			if s.fromFile&f.bit == 0 {
				withheld = append(withheld, flag)
			}
		case s.contested&f.bit != 0: // the variable or the file would go over the stored value
			args = append(args, f.arguments()...)
		}
	}
	return args, withheld
}

// arguments spells a chosen setting as on a command line.
func (f field) arguments() (args []string) {
	flag := "--" + f.name
	for _, text := range f.texts() {
		switch isBool := f.value.Kind() == reflect.Bool; {
		case isBool && f.value.Bool():
			args = append(args, flag)
		case isBool || strings.HasPrefix(text, "-"):
			args = append(args, flag+"="+text)
		default:
			args = append(args, flag, text)
		}
	}
	return args
}
