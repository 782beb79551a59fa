package console

import (
	"bytes"
	"io"
)

// Escaping returns a writer that passes whole lines to a terminal through [Escape].
func Escaping(terminal io.Writer) io.Writer { return &escaping{terminal: terminal} }

type escaping struct {
	terminal io.Writer
	// unended waits for its newline, since a write may end inside a character.
	unended []byte
}

func (e *escaping) Write(text []byte) (int, error) {
	var safe []byte
	for part := range bytes.Lines(text) {
		e.unended = append(e.unended, part...)
		if line, ended := bytes.CutSuffix(e.unended, []byte("\n")); ended {
			safe, e.unended = append(append(safe, Escape(string(line))...), '\n'), e.unended[:0]
		}
	}
	if _, err := e.terminal.Write(safe); err != nil {
		return 0, err
	}
	return len(text), nil
}
