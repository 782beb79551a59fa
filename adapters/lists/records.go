package lists

import (
	"bytes"
	"crypto/sha256"
	"io"
	"slices"
	"strings"
)

// record is a row of CSV or TSV, split into cells.
type record struct {
	cells []cell
	// text is the row's first line, and line its number.
	text string
	line int
	// bad is set if the row could not be read. It may still have its first cells.
	bad *Row
	// unclosed is set if a quote had no end.
	unclosed bool
}

type cell struct {
	value  string // without padding
	quoted bool
}

func (r record) value(i int) string {
	if i < len(r.cells) {
		return r.cells[i].value
	}
	return ""
}

// filled counts the cells that are not empty.
func (r record) filled() (n int) {
	for _, c := range r.cells {
		if c.value != "" {
			n++
		}
	}
	return n
}

// used counts the cells up to the last that is not empty.
func (r record) used() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1].value == "" {
		n--
	}
	return n
}

// recordReader splits lines into records. Unlike encoding/csv it limits a record's
// size, and takes back the lines that an unclosed quote ran over.
type recordReader struct {
	lines     *lineReader
	separator byte
	quoting   quoting
	// width is the usual number of cells, or 0 while that is unknown.
	width int
	// paths is set if rows have paths in place of URLs.
	paths bool
	cells []cell
}

// next returns a record whose cells are valid until the next call.
func (r *recordReader) next() (record, error) {
	first, err := r.lines.next()
	if err != nil || first.bad != nil {
		return record{line: first.number, bad: first.bad}, err
	}
	rec := record{text: string(first.text), line: first.number}
	var open string
	rec.cells, open = r.split(r.cells[:0], rec.text)
	r.cells = rec.cells
	switch {
	case open != "" && strings.HasPrefix(rec.text, "# "):
		rec.cells = r.splitBare(rec.text)
	case open != "":
		return r.continued(rec, open)
	case r.separator == '\t' && len(rec.cells) < r.width && strings.Count(rec.text, "\t")+1 == r.width:
		rec.cells = r.splitBare(rec.text) // bare quotes in two cells passed for a pair
	}
	return rec, nil
}

// split appends the cells of text. If the last opens a quote and does not close it,
// that cell's text is returned instead. A quote that does not wrap its cell is part of it.
func (r *recordReader) split(cells []cell, text string) (_ []cell, open string) {
	for more := true; more; {
		if start := strings.TrimLeft(text, " "); strings.HasPrefix(start, `"`) {
			end := r.closingQuote(start[1:])
			if end < 0 {
				return cells, start
			}
			if rest, last, ok := r.afterQuote(start[end+2:]); ok {
				cells = append(cells, r.quoting.cell(start[1:end+1]))
				text, more = rest, !last
				continue
			}
		}
		var value string
		value, text, more = cutByte(text, r.separator)
		cells = append(cells, cell{value: strings.TrimSpace(value)})
	}
	return cells, ""
}

func (r *recordReader) splitBare(text string) (cells []cell) {
	for more := true; more; {
		var value string
		value, text, more = cutByte(text, r.separator)
		cells = append(cells, cell{value: strings.TrimSpace(value)})
	}
	return cells
}

func cutByte(text string, separator byte) (before, after string, found bool) {
	if i := strings.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:], true
	}
	return text, "", false
}

// afterQuote reports whether text is what may follow a closing quote, and returns the cells after it.
func (r *recordReader) afterQuote(text string) (rest string, last, ok bool) {
	padding, rest, more := cutByte(text, r.separator)
	return rest, !more, strings.TrimSpace(padding) == ""
}

// continued reads on for the end of a quoted cell. If there is none that makes a
// sound row, only the first line is spent.
func (r *recordReader) continued(rec record, open string) (record, error) {
	var held []line
	alone := rec
	alone.cells, alone.unclosed = append(slices.Clone(rec.cells), r.splitBare(open)...), true
	inside, size := []string{open[1:]}, len(rec.text)
	for {
		l, err := r.lines.next()
		if err == io.EOF { //nolint:errorlint // only a bare EOF is the end
			break
		} else if err != nil {
			return record{}, err
		}
		held = append(held, l.kept())
		text := string(l.text)
		if l.bad != nil || r.separator == '\t' && r.isRow(text) && r.isRow(rec.text) {
			break
		}
		if size += len(text) + 1; size > MaxRowBytes {
			if !slices.ContainsFunc(held, func(l line) bool { return r.isRow(string(l.text)) }) {
				alone.bad = r.skipLong(rec, held)
				return alone, nil
			}
			break
		}
		end := r.closingQuote(text)
		if end < 0 {
			inside = append(inside, text)
			continue
		}
		rest, last, ok := r.afterQuote(text[end+1:])
		if !ok {
			break
		}
		rec.cells, open = append(rec.cells, r.quoting.cell(strings.Join(append(inside, text[:end]), "\n"))), ""
		if !last {
			rec.cells, open = r.split(rec.cells, rest)
		}
		if r.width > 0 && rec.used() > r.width {
			break
		}
		if open == "" {
			return rec, nil
		}
		inside = append(inside[:0], open[1:])
	}
	r.lines.putBack(held)
	if r.separator != '\t' { // in TSV the quote is just part of its cell
		alone.bad = new(badRow([]byte(rec.text), rec.line, "a quote is never closed"))
	}
	return alone, nil
}

// isRow reports whether a line would be a row with a URL by itself.
func (r *recordReader) isRow(text string) bool {
	cells := r.splitBare(text)
	return len(cells) >= r.width && slices.ContainsFunc(cells, func(c cell) bool {
		like := likenessOf(c.value)
		return like == likeURL || like == likeHost && len(cells) == r.width || r.paths && hasExtension(c.value)
	})
}

// skipLong passes over a row whose quoted cell is too long, to the line that closes
// the quote or the next that is a row.
func (r *recordReader) skipLong(rec record, held []line) *Row {
	row, digest := badRow([]byte(rec.text), rec.line, problemTooLong), sha256.New()
	digest.Write([]byte(rec.text))
	r.lines.putBack(held)
	for open := true; open; {
		l, err := r.lines.next()
		if err != nil {
			break // the next read meets it again
		}
		if l.bad != nil || r.isRow(string(l.text)) {
			r.lines.putBack([]line{l.kept()})
			break
		}
		digest.Write([]byte("\n"))
		digest.Write(l.text)
		open = bytes.Count(l.text, []byte(`"`))%2 == 0
	}
	digest.Sum(row.Digest[:0])
	return &row
}
