package lists

import (
	"regexp"
	"slices"
	"strings"
)

// quoting is how a quoted cell may hold a quote.
type quoting int

const (
	quotesDoubled quoting = iota
	// quotesEither also takes \", in a cell that shows it to be an escape.
	quotesEither
	// quotesOfSpark also takes \\ for one backslash in a cell without a quote.
	quotesOfSpark
)

var sparkName = regexp.MustCompile(`^part-\d+-.*[-.]c\d{3}\.`)

func (s *source) quoting() quoting {
	switch {
	case s.isPlainList():
		return quotesDoubled
	case s.namedBySpark:
		return quotesOfSpark
	}
	return quotesEither
}

// cell returns the cell that has this text between its quotes.
func (q quoting) cell(inside string) cell {
	value := strings.ReplaceAll(inside, `""`, `"`)
	if q != quotesDoubled && strings.Contains(inside, `\`) {
		onlyPairs := !strings.ContainsAny(strings.ReplaceAll(inside, `\\`, ""), `\"`)
		if undoubledQuote(inside) >= 0 || q == quotesOfSpark && onlyPairs {
			value = unescaped(inside)
		}
	}
	return cell{value: strings.TrimSpace(value), quoted: true}
}

func unescaped(text string) string {
	pieces := strings.Split(text, `\\`)
	for i, piece := range pieces {
		pieces[i] = strings.ReplaceAll(piece, `\"`, `"`)
	}
	return strings.Join(pieces, `\`)
}

// closingQuote finds the quote that ends the cell within which text begins, or returns -1.
func (r *recordReader) closingQuote(text string) int {
	doubled := undoubledQuote(text)
	if r.quoting == quotesDoubled || !strings.Contains(text, `\"`) {
		return doubled
	}
	ends := func(at int) bool {
		if at < 0 {
			return false
		}
		_, _, ok := r.afterQuote(text[at+1:])
		return ok
	}
	switch escaped := unescapedQuote(text); {
	case ends(doubled) && ends(escaped):
		return max(doubled, escaped) // the shorter cell would leave a stray quote behind
	case ends(escaped), escaped < 0 && !ends(doubled):
		return escaped
	}
	return doubled // as in "C:\dir\"
}

func undoubledQuote(text string) int {
	for at := 0; ; at += 2 {
		i := strings.IndexByte(text[at:], '"')
		if i < 0 {
			return -1
		}
		if at += i; !strings.HasPrefix(text[at:], `""`) {
			return at
		}
	}
}

func unescapedQuote(text string) int {
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at
		}
	}
	return -1
}

// firstEscape returns the line of the first row that escapes a quote with a backslash, or 0.
func (l layout) firstEscape() int {
	doubled, either := recordReader{separator: l.separator}, recordReader{separator: l.separator, quoting: quotesEither}
	for _, rec := range l.rows {
		asDoubled, _ := doubled.split(nil, rec.text)
		if asEither, _ := either.split(nil, rec.text); !slices.Equal(asDoubled, asEither) {
			return rec.line
		}
	}
	return 0
}
