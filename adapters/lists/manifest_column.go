package lists

import (
	"fmt"
	"slices"
	"strings"
)

// findPathColumn is [findColumn] under a base URL. Any text may be a path there, so
// a column is chosen only if it has no rival.
func findPathColumn(columns []column) (int, error) {
	where := func(test func(column) bool) (found []int) {
		for i, c := range columns {
			if test(c) {
				found = append(found, i)
			}
		}
		return found
	}
	// Beside a column of paths, one of whole URLs is not plainly what the base is meant for.
	urls := where(func(c column) bool { return namingOf(c.name) == namedURL })
	if len(urls) == 1 && (columns[urls[0]].relative || len(where(func(c column) bool { return namesPaths(c.name) })) == 0) {
		return urls[0], nil
	}
	// The name of a column of numbers or digests says nothing.
	noText := len(where(func(c column) bool { return c.shape >= shapeWords })) == 0
	hasText := func(c column) bool { return c.shape >= shapeWords || noText }
	named := where(func(c column) bool { return hasText(c) && (namesPaths(c.name) || namingOf(c.name) >= namedLikeURL) })
	hinted := func(c column) bool {
		return hasText(c) && (namesPaths(c.name) || mayNamePaths(c.name) || namingOf(c.name) >= namedLikeURL)
	}
	rivals := where(func(c column) bool { return hinted(c) || c.shape >= shapeNested })
	switch {
	case len(columns) == 1:
		return 0, nil
	case len(named) == 1 && namesPaths(columns[named[0]].name):
		return named[0], nil
	case len(rivals) == 1 && (hinted(columns[rivals[0]]) || columns[rivals[0]].shape == shapeFile):
		return rivals[0], nil
	case len(rivals) > 1:
		return 0, rivalry("several columns may hold the paths", columns, rivals)
	}
	return 0, fmt.Errorf("no column plainly holds paths: choose one of %s with --url-column", listColumns(columns, everyIndex(columns)))
}

// namesPaths reports whether a column's name is one like path, File Name or image_file.
func namesPaths(name string) bool {
	name = folded(name)
	words := wordsOf(name)
	if len(words) == 0 || len(words) > 3 || strings.ContainsAny(name, `/\.`) {
		return false
	}
	joined := strings.TrimSuffix(strings.Join(words, ""), "s")
	return slices.Contains([]string{"file", "location", "pathname"}, joined) ||
		strings.HasSuffix(joined, "path") || strings.HasSuffix(joined, "filename") || strings.HasSuffix(name, "_file")
}

// mayNamePaths knows the names that columns of other things have as often.
func mayNamePaths(name string) bool {
	return slices.Contains([]string{"name", "key", "object", "object_key"}, folded(name))
}

// namesDetail knows the columns that a manifest has beside its paths.
func namesDetail(name string) bool {
	return slices.Contains([]string{"sha256", "sha1", "md5", "checksum", "hash", "size", "bytes", "caption", "label", "id"}, folded(name))
}
