package exec

import (
	"fmt"
	"strings"
	"unicode"
)

const (
	tailBytes    = 4 << 10
	maxLineRunes = 300
)

// tail keeps the end of what is written to it.
type tail struct{ end []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.end = append(t.end, p[max(len(p)-tailBytes, 0):]...)
	t.end = t.end[max(len(t.end)-tailBytes, 0):]
	return len(p), nil
}

// lastLine is the last line with any text, as the end of a sentence.
func (t *tail) lastLine() string {
	text := strings.TrimSpace(string(t.end))
	if text == "" {
		return ""
	}
	line := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text[strings.LastIndexAny(text, "\r\n")+1:])
	return fmt.Sprintf(": %.*s", maxLineRunes, line)
}
