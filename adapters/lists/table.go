package lists

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
)

// tableReader reads CSV and TSV.
type tableReader struct {
	records recordReader
	// firstLine is where the rows begin, below any titles and header.
	firstLine int
	// keys has the header's names, and is nil without one.
	keys []string
	url  int
	// keepURL puts the URL's cell in meta too.
	keepURL bool
	meta    metajson.Object
}

// asTable returns a guess that is not yet sure, and the index of the column of URLs.
func (s *source) asTable(l layout) (guess, int, error) {
	if s.isPart && s.sampleIsAll && l.empty {
		return guess{}, 0, errEmptyPart
	}
	columns := l.columns()
	url, err := s.findURLs(columns)
	if err != nil {
		return guess{}, 0, err
	}
	records := recordReader{separator: l.separator, quoting: s.quoting(), width: l.width, paths: s.base != nil}
	table := &tableReader{records: records, firstLine: l.firstLine, url: url}
	if l.hasHeader() {
		for _, c := range l.header.cells {
			table.keys = append(table.keys, c.value)
		}
		table.keys = distinct(table.keys)
		for i, key := range table.keys {
			columns[i].name = key
		}
	} else if l.width == 1 && (s.Format != "" || s.URLColumn != "" && s.base == nil) {
		table.records.width = 0 // later rows may have more cells
	}
	return guess{read: func(lines *lineReader) (Reader, error) {
		needs, err := s.findNeeds(columns)
		if err != nil && (l.hasHeader() || !l.empty) {
			return nil, err
		}
		if at := l.firstEscape(); at > 0 && records.quoting == quotesDoubled {
			s.warning = fmt.Sprintf(`line %d escapes a quote with a backslash, as Spark does; to have it read so, give a folder that holds the list`, at)
		}
		table.records.lines, table.keepURL = lines, needs.has(url)
		return s.resolving(needs.wrap(table), columns[url].name), nil
	}}, url, nil
}

func (t *tableReader) Next() (Row, error) {
	for {
		rec, err := t.records.next()
		switch {
		case err != nil:
			return Row{}, err
		case rec.line < t.firstLine:
		case rec.bad != nil:
			return *rec.bad, nil
		case rec.filled() > 0 && !t.isComment(rec):
			return t.row(rec), nil
		}
	}
}

// isComment tells a comment from a row whose first cell begins with #.
func (t *tableReader) isComment(rec record) bool {
	// No URL begins so, but a file's name may.
	cannotBeRow := len(rec.cells) == 1 || t.url == 0 && (!t.records.paths || t.records.width < 2 || isRemark(rec))
	return strings.HasPrefix(rec.text, "#") && cannotBeRow || isFence(rec.text)
}

func (t *tableReader) row(rec record) Row {
	if t.records.width == 1 && len(rec.cells) > 1 && rec.used() > 1 && !rec.cells[0].quoted {
		// With one column, what looks like a separator is part of the URL.
		rec.cells = []cell{{value: strings.TrimSpace(rec.text)}}
	}
	// A program that quotes in TSV does so for every text, or only where it must.
	// Other quotes belong to the value.
	keepQuotes := t.records.separator == '\t' && t.url < len(rec.cells) && !rec.cells[t.url].quoted && rec.value(t.url) != ""
	for i := range max(len(t.keys), len(rec.cells)) {
		value := rec.value(i)
		switch {
		case i == t.url && !t.keepURL:
			continue
		case i < len(t.keys) && t.keys[i] != "":
			t.meta.Key(t.keys[i])
		case value != "":
			t.meta.Key(unnamed(i))
		default:
			continue
		}
		if keepQuotes && value != "" && rec.cells[i].quoted && !strings.ContainsAny(value, "\t\n\",;") {
			value = `"` + value + `"`
		}
		t.meta.JSON = metajson.AppendString(t.meta.JSON, value)
	}
	// The URL is copied, so that it does not hold on to the whole line.
	row := Row{URL: strings.Clone(rec.value(t.url)), Meta: t.meta.Take(), Line: rec.line}
	if t.keys != nil && rec.used() > len(t.keys) {
		row.Problem = fmt.Sprintf("the row has %d cells and the header %d, so a cell may lack its quotes", rec.used(), len(t.keys))
		row.Digest = sha256.Sum256([]byte(row.URL + "\x00" + row.Meta))
		row.URL = badRow([]byte(rec.text), rec.line, "").URL
	}
	return row
}
