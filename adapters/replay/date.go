package replay

import (
	"strings"
	"time"
)

// date is the digits of a time in UTC, from the year on and as many as its writer gave.
type date string

func parseDate(field string) date {
	const fraction, offset = len("2006-01-02T15:04:05"), len("+07:00")
	if t, err := time.Parse(time.RFC3339, field); err == nil && !strings.HasSuffix(field, "Z") && len(field) >= fraction+offset {
		field = t.UTC().Format(time.DateTime) + field[fraction:len(field)-offset]
	}
	return date(strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, field))
}

// overlaps reports whether the two agree as far as the less precise one goes.
func (d date) overlaps(other date) bool {
	shorter := min(len(d), len(other))
	return shorter > 0 && d[:shorter] == other[:shorter]
}

// time is zero if there is no valid one.
func (d date) time() time.Time {
	const layout, earliest = "20060102150405", "00000101000000"
	text := string(d)
	switch {
	case text == "":
	case len(text) <= len(layout):
		text += earliest[len(text):]
	default:
		text = text[:len(layout)] + "." + text[len(layout):]
	}
	t, _ := time.Parse(layout, text)
	return t
}
