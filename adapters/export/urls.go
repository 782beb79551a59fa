package export

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/urlflow/urlflow/core"
)

// urlsEncoder writes a text list. It percent-encodes what would break a line, act on
// a terminal, or make the list look like a table. A valid URL asks for the same as before.
type urlsEncoder struct {
	out  *bufio.Writer
	line []byte
}

func (e *urlsEncoder) write(r *row) error {
	const (
		// A line that began so would be a comment, JSON, markup or a formula.
		notFirst = "#`{<=+-@"
		// These belong to many URLs, but make a header of a line that is none.
		onlyInURLs = ",;[{"
	)
	valid := r.outcome != core.InvalidURL
	url := bytes.TrimFunc(r.url.text(), func(c rune) bool { return c <= ' ' })
	e.line = e.line[:0]
	for len(url) > 0 {
		c, size := utf8.DecodeRune(url)
		switch {
		case isAlphanumeric(url[0]):
			e.line = append(e.line, url[0])
		case valid && (c == '\t' || c == '\n' || c == '\r'): // no part of a URL, as browsers read it
		case !unicode.IsGraphic(c), c == '"',
			len(e.line) == 0 && (strings.ContainsRune(notFirst, c) || unicode.IsSpace(c)),
			!valid && strings.ContainsRune(onlyInURLs, c):
			for _, b := range url[:size] {
				e.line = fmt.Appendf(e.line, "%%%02X", b)
			}
		default:
			e.line = append(e.line, url[:size]...)
		}
		url = url[size:]
	}
	e.line = append(e.line, '\n')
	_, err := e.out.Write(e.line)
	return err
}

func (*urlsEncoder) finish() error { return nil }
