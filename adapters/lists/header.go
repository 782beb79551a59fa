package lists

import (
	"slices"
	"strconv"
	"strings"
)

// holds reports whether a cell is at least that much like a URL. A comment holds none.
func (r record) holds(least likeness) bool { return r.firstLike(least) >= 0 }

func (r record) firstLike(least likeness) int {
	if strings.HasPrefix(r.text, "# ") {
		return -1
	}
	return slices.IndexFunc(r.cells, func(c cell) bool { return likenessOf(c.value) >= least })
}

// findHeader returns the index of the header among a table's first records, or -1.
// What is above the header is titles.
func findHeader(records []record, option string) (int, naming) {
	if at := namedHeader(records, option); at >= 0 {
		return at, namedURL
	}
	// Names such as user.id look like hosts, so hosts count only where there are no URLs.
	least := likeURL
	if !slices.ContainsFunc(records, func(r record) bool { return r.holds(likeURL) }) {
		least = likeHost
	}
	above, row := records, record{}
	if first := slices.IndexFunc(records, func(r record) bool { return r.holds(least) }); first >= 0 {
		above, row = records[:first], records[first]
	}
	best, bestNaming, bestMerit := -1, namedOtherwise, []int(nil)
	for i, rec := range above {
		naming, ok := heads(rec, row, least)
		if merit := []int{count(rec.filled() > 1), int(naming), rec.filled()}; ok && slices.Compare(merit, bestMerit) > 0 {
			best, bestNaming, bestMerit = i, naming, merit
		}
	}
	return best, bestNaming
}

// namedHeader finds a record with the given column's name, or else the name url.
// It may be below titles that hold URLs, but not below rows.
func namedHeader(records []record, option string) int {
	given := option != "" && columnNumber(option) == 0
	for i, rec := range records {
		at := slices.IndexFunc(rec.cells, func(c cell) bool {
			return given && strings.EqualFold(c.value, strings.TrimSpace(option)) || namingOf(c.value) == namedURL && rec.filled() > 1
		})
		if at < 0 || rec.holds(likeURL) || isRemark(rec) {
			continue
		}
		if slices.ContainsFunc(records[:i], func(r record) bool { return isOneURL(r.value(at)) && r.filled() >= rec.filled() }) {
			break
		}
		return i
	}
	return -1
}

// isRemark tells a comment from a header whose first name is #, or begins with it.
func isRemark(rec record) bool { return strings.HasPrefix(rec.text, "# ") && rec.value(0) != "#" }

// heads reports whether rec could be the header of row, which is empty if there are no rows.
func heads(rec, row record, least likeness) (best naming, ok bool) {
	if isRemark(rec) {
		return namedOtherwise, false
	}
	for i, c := range rec.cells {
		if len(row.cells) == 0 || likenessOf(row.value(i)) >= least {
			best = max(best, namingOf(c.value))
		}
	}
	if len(row.cells) == 0 || best == namedURL {
		return best, true
	}
	name := rec.value(row.firstLike(least))
	switch {
	case len(rec.cells) < row.used() && (best == namedOtherwise || len(rec.cells) == 1):
		return best, false
	case isNumber(name): // columns that are numbered, as pandas does
		return best, rec.value(0) == "0" || rec.value(1) == "0"
	case slices.ContainsFunc(rec.cells, func(c cell) bool { return isNumber(c.value) }) && (best == namedOtherwise || strings.Contains(name, " ")):
		return best, false
	}
	// Otherwise it is a row whose URL is missing, malformed or without a scheme.
	return best, best != namedOtherwise || name != "" && !isOneURL(name) && !strings.ContainsAny(name, "/:#")
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.ContainsAny(text, "0123456789")
}
