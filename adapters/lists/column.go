package lists

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// column is what a sample shows of one column.
type column struct {
	// name is empty without a header.
	name string
	// urls counts the values that may be URLs, and best is the likeliest of them.
	urls int
	best likeness
	// shape is that of the value that is most like a path.
	shape shape
	// whole is set if a value is a whole URL, and relative if one is not.
	whole, relative bool
}

func (c *column) see(value string) {
	c.shape, c.relative = max(c.shape, shapeOf(value)), c.relative || value != "" && !hasScheme(value)
	c.whole = c.whole || hasScheme(value)
	if like := likenessOf(value); like != unlikeURL {
		c.urls++
		c.best = max(c.best, like)
	}
}

// naming is how plainly a column's name says that it holds URLs.
type naming int

const (
	namedOtherwise   naming = iota
	namedLikeContent        // such as image
	namedLikeURL            // such as image_url
	namedURL
)

func namingOf(name string) naming {
	const longestName = 40
	name = strings.ToLower(strings.TrimSpace(name))
	words := wordsOf(name)
	switch {
	case slices.Contains([]string{"url", "urls", "uri"}, name):
		return namedURL
	case len(name) > longestName || len(words) == 0 || len(words) > 3 || strings.Contains(name, "/"):
		return namedOtherwise
	case strings.HasSuffix(name, "url"), slices.ContainsFunc(words, isWordForURL):
		return namedLikeURL
	case slices.ContainsFunc(words, isWordForContent):
		return namedLikeContent
	}
	return namedOtherwise
}

// wordsOf splits a name that is in lower case.
func wordsOf(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' })
}

func isWordForURL(word string) bool {
	return slices.Contains([]string{"url", "uri", "link", "href"}, strings.TrimSuffix(word, "s"))
}

func isWordForContent(word string) bool {
	return slices.Contains([]string{
		"address", "website", "page", "source", "src", "file", "image", "img", "photo", "thumb", "thumbnail", "video", "audio",
	}, strings.TrimSuffix(word, "s"))
}

// columnNumber returns the number that the option is, or 0.
func columnNumber(option string) int {
	number, _ := strconv.Atoi(option) // what is no number is a name
	return max(number, 0)
}

// findURLs returns the index of the column of URLs.
func (s *source) findURLs(columns []column) (int, error) {
	i, err := s.chooseColumn(columns)
	if err != nil {
		return 0, err
	}
	return i, s.missingBase(columns[i])
}

func (s *source) chooseColumn(columns []column) (int, error) {
	switch i := matchColumn(columns, s.URLColumn); {
	case s.URLColumn == "" && s.base != nil:
		return findPathColumn(columns)
	case s.URLColumn == "":
		return findColumn(columns)
	case i >= 0:
		return i, nil
	}
	return 0, fmt.Errorf("it has no column %q: choose one of %s with --url-column", s.URLColumn, listColumns(columns, everyIndex(columns)))
}

// findColumn tells the column of URLs by its name and its values.
func findColumn(columns []column) (int, error) {
	all, most := everyIndex(columns), 0
	for _, c := range columns {
		most = max(most, c.urls)
	}
	// A name like image does not win by itself, but keeps one like page_url from winning.
	named := slices.ContainsFunc(columns, func(c column) bool { return namingOf(c.name) == namedLikeURL && c.urls > 0 })
	left := all
	for _, test := range []func(column) bool{
		func(c column) bool { return strings.EqualFold(strings.TrimSpace(c.name), "url") },
		func(c column) bool { return c.urls > 0 },
		func(c column) bool { return namingOf(c.name) == namedURL },
		func(c column) bool { return most == 0 && namingOf(c.name) == namedLikeURL },
		func(c column) bool { return named && namingOf(c.name) >= namedLikeContent },
		func(c column) bool { return c.best == likeURL },
		func(c column) bool { return 2*c.urls >= most },
	} {
		if passed := slices.DeleteFunc(slices.Clone(left), func(i int) bool { return !test(columns[i]) }); len(passed) > 0 {
			left = passed
		}
	}
	switch {
	case len(left) == 1:
		return left[0], nil
	case most == 0:
		return 0, fmt.Errorf("no column begins with URLs: choose one of %s with --url-column, and give --base-url if it holds paths", listColumns(columns, all))
	}
	return 0, rivalry("several columns hold URLs", columns, left)
}

// rivalry is the error for several columns that would each do. A few stray URLs under
// other names, as in a dataset's description, do not show a file to be a list.
func rivalry(cause string, columns []column, rivals []int) error {
	err := fmt.Errorf("%s: choose one of %s with --url-column", cause, listColumns(columns, rivals))
	for _, i := range rivals {
		if c := columns[i]; c.urls > 1 || namingOf(c.name) >= namedLikeURL || namesPaths(c.name) {
			return listFault{err}
		}
	}
	return err
}

// matchColumn returns the index of the column that a flag gives by name or else by number, or -1.
func matchColumn(columns []column, option string) int {
	for _, matches := range []func(column) bool{
		func(c column) bool { return c.name == option },
		func(c column) bool { return strings.EqualFold(strings.TrimSpace(c.name), strings.TrimSpace(option)) },
	} {
		if i := slices.IndexFunc(columns, matches); i >= 0 {
			return i
		}
	}
	if number := columnNumber(option); number > 0 && number <= len(columns) {
		return number - 1
	}
	return -1
}

func everyIndex(columns []column) []int {
	all := make([]int, len(columns))
	for i := range all {
		all[i] = i
	}
	return all
}

func listColumns(columns []column, indexes []int) string {
	const shown = 20
	var labels []string
	for _, i := range indexes[:min(len(indexes), shown)] {
		if name := columns[i].name; name != "" {
			labels = append(labels, fmt.Sprintf("%.40q", name))
		} else {
			labels = append(labels, strconv.Itoa(i+1))
		}
	}
	if len(indexes) > shown {
		labels = append(labels, "...")
	}
	return strings.Join(labels, ", ")
}
