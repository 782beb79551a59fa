package lists

import (
	"errors"
	"slices"
	"strings"
)

// layout is what a sample would be if it were a table with one separator.
type layout struct {
	separator byte
	// header has no cells if there is none.
	header record
	naming naming
	// firstLine is where the rows begin.
	firstLine int
	// rows has the records below the header that hold a URL.
	rows []record
	// width is the number of cells in the header, or else in most rows. fitting counts the rows that have as many.
	width, fitting int
	// empty is set if no record is below the header.
	empty bool
}

// judgeTable finds a table's separator, header and column of URLs. A sample that
// nothing marks as a table must look like one, or it is a text list.
func (s *source) judgeTable(sample []line) (guess, error) {
	if s.base != nil {
		return s.judgeManifest(sample)
	}
	separators, declared := s.separators(sample)
	if declared > 0 {
		sample = sample[declared:]
	}
	var layouts []layout
	for _, separator := range []byte(separators) {
		layouts = append(layouts, s.layOut(sample, separator))
	}
	slices.SortStableFunc(layouts, func(a, b layout) int { return slices.Compare(b.merit(), a.merit()) })
	best := layouts[0]
	if declared == 0 && !s.expectsTable() && !s.looksLikeTable(best) {
		return s.asText(best.hasWholeRow() && best.couldBeText()), s.missingBase(best.columns()[0])
	}
	if len(layouts) > 1 && s.Format == "" {
		if err := s.doubt(best, layouts[1]); err != nil {
			return guess{}, err
		}
	}
	table, url, err := s.asTable(best)
	if err != nil || best.empty {
		return table, err
	}
	found := best.columns()[url]
	plain := found.best == likeURL || found.urls > 1 || found.urls > 0 && best.hasHeader()
	table.sure = plain && best.hasWholeRow()
	return table, nil
}

// separators returns those that the table may have, the likeliest first. If Excel's
// sep= line declares one, it also returns the number of lines up to and with that.
func (s *source) separators(sample []line) (separators string, declared int) {
	if at := slices.IndexFunc(sample, func(l line) bool { return len(l.content()) > 0 }); at >= 0 {
		const prefix = "sep="
		if text := strings.Trim(string(sample[at].text), `" `); len(text) > len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
			if separator := text[len(prefix):][:1]; strings.Trim(text[len(prefix):], separator+",") == "" {
				return separator, at + 1
			}
		}
	}
	switch s.Format {
	case formatTSV:
		return "\t", 0
	case formatCSV:
		return ",;", 0
	}
	return ",;\t", 0
}

// records returns those of a sample that are not blank.
func (s *source) records(sample []line, separator byte) (records []record) {
	for reader := (recordReader{lines: replay(sample), separator: separator, quoting: s.quoting(), paths: s.base != nil}); ; {
		rec, err := reader.next()
		if err != nil {
			return records // the sample has ended
		}
		if rec.filled() > 0 {
			rec.cells = slices.Clone(rec.cells)
			records = append(records, rec)
		}
	}
}

func (s *source) layOut(sample []line, separator byte) layout {
	records, l := s.records(sample, separator), layout{separator: separator}
	if len(sample) > 0 {
		l.firstLine = sample[0].number
	}
	if at, naming := findHeader(records, s.URLColumn); at >= 0 {
		l.header, l.naming, l.firstLine = records[at], naming, records[at].line+1
		records = records[at+1:]
	}
	widths := map[int]int{}
	for _, rec := range records {
		if rec.holds(likeHost) {
			l.rows = append(l.rows, rec)
			n := len(rec.cells)
			if widths[n]++; l.width < 2 || n > 1 && widths[n] > widths[l.width] {
				l.width = n
			}
		}
	}
	switch {
	case l.hasHeader():
		l.width = len(l.header.cells)
	case len(l.rows) > 0:
		// A title has no separator. Anything else above the first URL is a row.
		for _, rec := range records {
			if len(rec.cells) > 1 || rec.line >= l.rows[0].line {
				break
			}
			l.firstLine = rec.line + 1
		}
	case len(records) > 0:
		l.width = len(records[0].cells)
	}
	l.fitting, l.empty = widths[l.width], len(records) == 0
	return l
}

func (l layout) hasHeader() bool { return len(l.header.cells) > 0 }

// hasWholeRow is false while the only row may go on in lines that have not arrived.
func (l layout) hasWholeRow() bool {
	return slices.ContainsFunc(l.rows, func(r record) bool { return !r.unclosed })
}

// merit orders layouts. Tabs win a tie, since they are never in a URL and seldom in a value.
func (l layout) merit() []int {
	return []int{
		count(len(l.rows) > 0), count(l.width > 1), int(l.naming), count(l.hasHeader()), l.fitting,
		count(l.separator == '\t' && l.width > 1),
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// couldBeText reports whether each row would also do as one URL.
func (l layout) couldBeText() bool {
	return !slices.ContainsFunc(l.rows, func(r record) bool {
		text := strings.TrimSpace(r.text)
		return !isOneURL(text) || hasQuotedCell(text)
	})
}

func (s *source) looksLikeTable(l layout) bool {
	switch {
	case l.naming == namedURL && (l.width == 1 || l.fitting > 0 || len(l.rows) == 0 || !l.couldBeText()):
		return true
	case l.width == 1:
		return len(l.rows) > 0 && l.rows[0].cells[0].quoted
	case len(l.rows) == 0:
		return l.naming != namedOtherwise
	case l.couldBeText():
		// Only a header that all rows agree with shows that the commas are not the URLs' own.
		return l.hasHeader() && l.fitting == len(l.rows) && (l.naming != namedOtherwise || s.named != formatText) &&
			!strings.ContainsAny(l.header.text, "#:")
	}
	return 2*l.fitting > len(l.rows) || l.fitting > 0 && l.naming != namedOtherwise
}

// doubt returns an error if a table without a header can be read in two ways.
func (s *source) doubt(best, second layout) error {
	switch {
	case best.hasHeader() || best.width < 2 || len(best.rows) == 0:
	case slices.Equal(best.merit(), second.merit()):
		return errors.New("it has no header, and either commas or semicolons may part its cells: " +
			"give --format csv for commas, or begin the file with the line sep=; for semicolons")
	case s.URLColumn == "" && best.couldBeText() && slices.ContainsFunc(best.rows, func(r record) bool { return len(r.cells) == 1 }):
		return errors.New("it has no header, and only some rows have a '" + string(best.separator) + "': " +
			"give --format text if that is part of their URLs, or --format csv if it parts cells")
	}
	return nil
}

func (l layout) columns() []column {
	width := l.width
	for _, rec := range l.rows {
		width = max(width, len(rec.cells))
	}
	if l.hasHeader() || l.width == 1 {
		width = l.width
	}
	columns := make([]column, max(width, 1)) // all rows may be blank or bad
	for i := range columns {
		columns[i].name = l.header.value(i)
	}
	for _, rec := range l.rows {
		for i, c := range rec.cells[:min(width, len(rec.cells))] {
			columns[i].see(c.value)
		}
	}
	return columns
}
