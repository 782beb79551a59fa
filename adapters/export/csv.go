package export

import (
	"bufio"
	"bytes"
	"strings"
	"unicode"
)

// csvEncoder writes RFC 4180 with LF. Unlike encoding/csv it needs no string for
// each cell, and can tell empty text from a missing value.
type csvEncoder struct {
	out   *bufio.Writer
	table *table
	line  []byte
}

func newCSVEncoder(out *bufio.Writer, t *table) (*csvEncoder, error) {
	e := &csvEncoder{out: out, table: t}
	// Names are always quoted: if DuckDB finds no quote near the start, it misreads later ones.
	for _, c := range t.columns {
		e.line = append(appendCSVText(e.line, []byte(c.name), true), ',')
	}
	return e, e.endLine()
}

func (e *csvEncoder) write(r *row) error {
	cells, err := e.table.cellsOf(r)
	if err != nil {
		return err
	}
	for i, cell := range cells {
		switch {
		case cell.isNull():
		case e.table.columns[i].kind == doubleKind && string(cell) == `"-Infinity"`:
			// To a spreadsheet the bare word is a formula, and to DuckDB an apostrophe makes the column text.
			e.line = append(e.line, " -Infinity"...)
		case e.table.columns[i].kind == doubleKind && shapeOf(cell)&smallInteger != 0:
			// A reader that took the column for integers by its first rows would round the rest.
			e.line = append(append(e.line, cell...), ".0"...)
		default:
			text := cell.text()
			e.line = appendCSVText(e.line, text, needsQuotes(text))
		}
		e.line = append(e.line, ',')
	}
	return e.endLine()
}

func (e *csvEncoder) endLine() error {
	e.line[len(e.line)-1] = '\n' // in place of the last comma
	_, err := e.out.Write(e.line)
	e.line = e.line[:0]
	return err
}

func (*csvEncoder) finish() error { return nil }

// needsQuotes allows for spreadsheets that part cells at semicolons and tabs too.
func needsQuotes(text []byte) bool {
	return len(text) == 0 || plainBytes(text) < len(text) || bytes.IndexByte(text, ',') >= 0 || bytes.IndexByte(text, ';') >= 0
}

func appendCSVText(line, text []byte, quoted bool) []byte {
	if quoted {
		line = append(line, '"')
	}
	if mayBeFormula(text) {
		line = append(line, '\'')
	}
	if !quoted {
		return append(line, text...)
	}
	for {
		before, after, found := bytes.Cut(text, []byte{'"'})
		if line = append(append(line, before...), '"'); !found {
			return line
		}
		line, text = append(line, '"'), after
	}
}

// mayBeFormula reports whether text needs an apostrophe before it to stay text in a
// spreadsheet. It looks past apostrophes, so that the added one can always be told.
func mayBeFormula(text []byte) bool {
	if len(text) == 0 || isAlphanumeric(text[0]) {
		return false
	}
	if s := (scanner{text: text}); s.number() && s.at == len(text) {
		return false
	}
	for _, r := range string(text) {
		switch {
		case strings.ContainsRune("=+-@\t\r\n＝＋－＠", r):
			return true
		case r != '\'' && !unicode.IsSpace(r) && unicode.IsGraphic(r):
			return false // the others may be dropped as a file is read
		}
	}
	return false
}

func isAlphanumeric(c byte) bool {
	return isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
