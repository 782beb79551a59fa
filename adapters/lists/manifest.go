package lists

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// manifest is what a sample would be as a table of paths with one separator. Its rows
// are all the records below the header, since any text may be a path.
type manifest struct{ layout }

// judgeManifest is [source.judgeTable] under a base URL.
func (s *source) judgeManifest(sample []line) (guess, error) {
	separators, declared := s.separators(sample)
	var manifests []manifest
	for _, separator := range []byte(separators) {
		manifests = append(manifests, s.layOutManifest(sample[declared:], separator))
	}
	best := slices.MaxFunc(manifests, func(a, b manifest) int { return slices.Compare(a.merit(), b.merit()) })
	isTable := declared > 0 || s.expectsTable() || best.looksLikeTable()
	if s.Format == "" && (!isTable || best.width == 1) {
		if err := best.doubtAsText(); err != nil {
			return guess{}, err
		}
	}
	if !isTable {
		return s.asText(slices.ContainsFunc(best.rows, isBarePath)), nil
	}
	table, url, err := s.asTable(best.layout)
	if err != nil || len(best.rows) == 0 {
		return table, err
	}
	if first := best.rows[0]; !best.hasHeader() && s.URLColumn == "" && !first.has(shapeFile, shapeNested, shapeDigest, shapeNumber) {
		return guess{}, fmt.Errorf("line %d may be a header or a row: give --url-column %.40q if it is a header, or --url-column %d if not",
			first.line, first.value(url), url+1)
	}
	table.sure = best.hasWholeRow() && (best.hasHeader() || best.width > 1 && best.fitting > 1)
	return table, nil
}

func (s *source) layOutManifest(sample []line, separator byte) manifest {
	records := slices.DeleteFunc(s.records(sample, separator), func(r record) bool {
		return isRemark(r) || isFence(r.text) || len(r.cells) == 1 && strings.HasPrefix(r.text, "#")
	})
	m := manifest{layout{separator: separator, rows: records}}
	if len(sample) > 0 {
		m.firstLine = sample[0].number
	}
	if at := s.findManifestHeader(records); at >= 0 {
		m.header, m.firstLine, m.rows = records[at], records[at].line+1, records[at+1:]
	}
	widths := map[int]int{}
	for _, rec := range m.rows {
		n := len(rec.cells)
		if widths[n]++; widths[n] > widths[m.width] || widths[n] == widths[m.width] && n > m.width {
			m.width = n
		}
	}
	if m.hasHeader() {
		m.width = len(m.header.cells)
	}
	m.fitting, m.empty = widths[m.width], len(m.rows) == 0
	for !m.hasHeader() && m.width > 1 && len(m.rows) > 1 && isTitle(m.rows[0]) {
		m.firstLine, m.rows = m.rows[0].line+1, m.rows[1:]
	}
	return m
}

// findManifestHeader returns the index of the fullest record that names a column and has
// only titles above it, or -1.
func (s *source) findManifestHeader(records []record) int {
	const mostTitles = 20
	best := -1
	for i, rec := range records[:min(len(records), mostTitles+1)] {
		var next record
		if i+1 < len(records) {
			next = records[i+1]
		}
		oneColumn := len(rec.cells) == 1 || len(next.cells) == 1
		// In a text list, what looks like a title or a column's name may well be a file.
		if oneColumn && !s.isSaidToBeTable() && (i > 0 || !s.headsTextList(rec)) {
			continue
		}
		isRow := func(above record) bool {
			if oneColumn {
				return !isTitle(above)
			}
			return above.filled() >= rec.filled() && above.has(shapeFile, shapeDigest)
		}
		if (best < 0 || rec.filled() > records[best].filled()) && s.namesColumns(rec, next) && !slices.ContainsFunc(records[:i], isRow) {
			best = i
		}
	}
	return best
}

func (s *source) headsTextList(rec record) bool {
	return slices.ContainsFunc(rec.cells, func(c cell) bool { return folded(c.value) == "path" || s.isFlagged(c.value) })
}

// namesColumns reports whether rec has a name that a flag gives, or that manifests use.
func (s *source) namesColumns(rec, next record) bool {
	for i, c := range rec.cells {
		switch name := c.value; {
		case name == next.value(i): // such as "file" in a column of kinds
		case s.isFlagged(name):
			return !rec.has(shapeDigest)
		case rec.has(shapeFile, shapeDigest, shapeNumber):
		case namesPaths(name), mayNamePaths(name), namingOf(name) >= namedLikeURL, namesDetail(name) && rec.filled() > 1:
			return true
		}
	}
	return false
}

func isTitle(rec record) bool {
	return rec.filled() == 1 && strings.Contains(rec.value(0), " ") && !rec.has(shapeFile)
}

// isBarePath reports whether a line is neither a title nor a row of several cells.
func isBarePath(rec record) bool {
	return !strings.ContainsAny(rec.text, " ,;\t") && rec.has(shapeFile, shapeNested)
}

// isWholeURL reports whether a line would be one URL without a base too.
func isWholeURL(rec record) bool {
	text := strings.TrimSpace(rec.text)
	return likenessOf(text) == likeURL && !hasQuotedCell(text)
}

// merit orders manifests. The right separator leaves the paths and digests whole.
func (m manifest) merit() []int {
	if m.width < 2 {
		return []int{0, 0, 0, count(m.hasHeader())}
	}
	whole := 0
	for _, rec := range m.rows {
		whole += count(rec.has(shapeFile)) + count(rec.has(shapeDigest))
	}
	return []int{count(m.hasHeader()), m.fitting, whole, count(m.separator == '\t')}
}

func (m manifest) looksLikeTable() bool {
	switch {
	case m.hasHeader():
		return true
	case m.width < 2:
		return len(m.rows) > 0 && m.rows[0].cells[0].quoted
	}
	// A file's name may hold a comma, but hardly right after an extension or beside a digest.
	parted := 0
	for _, rec := range m.rows {
		afterFile := record{cells: rec.cells[:len(rec.cells)-1]}.has(shapeFile) && !isWholeURL(rec)
		parted += count(len(rec.cells) > 1 && (m.separator == '\t' || afterFile || rec.has(shapeDigest)))
	}
	return 2*parted > len(m.rows)
}

// doubtAsText returns an error if the lines may hold more than a path each.
func (m manifest) doubtAsText() error {
	if m.width > 1 && m.fitting == len(m.rows) && !isWholeURL(m.rows[0]) {
		return errors.New("it has no header, and every line has a '" + string(m.separator) + "': " +
			"give --format text if that is part of the paths, or --format csv if it parts cells")
	}
	for _, rec := range m.rows {
		words := strings.FieldsFunc(rec.text, func(r rune) bool { return strings.ContainsRune(" \t,;|", r) })
		if len(words) < 2 || rec.cells[0].quoted || isWholeURL(rec) {
			continue
		}
		aligned := strings.Contains(strings.TrimSpace(rec.text), "  ") && slices.ContainsFunc(words, isNumber) // as ls -l prints
		if aligned || slices.ContainsFunc(words, isDigest) || hasExtension(words[0]) && !hasExtension(words[len(words)-1]) {
			return fmt.Errorf("line %d seems to hold more than a path: save the list as CSV with a header, "+
				"or give --format text if each line is one path", rec.line)
		}
	}
	return nil
}
