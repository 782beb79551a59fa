package store

import (
	"slices"
	"strings"
	"unicode"
)

// The limits of a name from a list. Common file systems take all that is within them.
const (
	maxElementBytes = 255
	maxPathBytes    = 900
	maxDepth        = 32
)

// refusal is why a row cannot have a name. Unlike other errors it does not end the run.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errNoColumn refusal = "the row has no such column"
	errEmpty    refusal = "it is empty"
	errTooLong  refusal = "it is too long"
	errTaken    refusal = "it is taken"
)

// cleanName returns a list's name without its idle elements, such as the first of ./a.
// It refuses one that could lead astray on any system, since folders are copied.
func cleanName(name string) (string, error) {
	elements := strings.Split(name, "/")
	isIdle := func(element string) bool { return element == "" || element == "." }
	switch {
	case strings.TrimSpace(name) == "":
		return "", errEmpty
	case strings.ContainsFunc(name, unicode.IsControl):
		return "", refusal("it has a control character")
	case strings.Contains(name, `\`):
		return "", refusal("it has a backslash")
	case name[0] == '/':
		return "", refusal("it is an absolute path")
	case isIdle(elements[len(elements)-1]):
		return "", refusal("it names a folder")
	}
	elements = slices.DeleteFunc(elements, isIdle)
	switch name = strings.Join(elements, "/"); {
	case len(name) > 1 && name[1] == ':' && unicode.IsLetter(rune(name[0])):
		return "", refusal("it begins with a drive")
	case len(name) > maxPathBytes:
		return "", errTooLong
	case len(elements) > maxDepth:
		return "", refusal("it is too deep")
	}
	for _, element := range elements {
		if err := checkElement(element); err != nil {
			return "", err
		}
	}
	return name, nil
}

func checkElement(element string) error {
	switch bare := strings.ToLower(strings.TrimRight(element, ". ")); {
	case bare == "":
		return refusal(`it has ".." or the like`)
	case len(element) > maxElementBytes:
		return errTooLong
	case isDevice(bare):
		return refusal("it is a device on Windows")
	case bare == ".git":
		return refusal("git would take its commands from it")
	}
	return nil
}

// isDevice takes an element in lower case.
func isDevice(element string) bool {
	stem, _, _ := strings.Cut(element, ".")
	if stem = strings.TrimRight(stem, " "); strings.HasPrefix(stem, "com") || strings.HasPrefix(stem, "lpt") {
		number := []rune(stem[3:])
		return len(number) == 1 && strings.ContainsRune("0123456789¹²³", number[0])
	}
	return slices.Contains([]string{"con", "prn", "aux", "nul", "conin$", "conout$"}, stem)
}
