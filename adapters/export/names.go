package export

import (
	"strconv"
	"strings"
)

// columnNames returns a name for each key. No two columns differ only in letter
// case or padding, which DuckDB and most databases ignore.
func columnNames(fields []column, keys []key) []string {
	fold := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	reserved, taken := map[string]bool{"": true, metaField: true}, map[string]bool{}
	for _, field := range fields {
		reserved[field.name] = true
	}
	claim := func(name string) bool {
		folded := fold(name)
		free := !reserved[folded] && !taken[folded]
		taken[folded] = true
		return free
	}

	// Keys that can keep their names go first, so that no made-up name displaces one.
	names := make([]string, len(keys))
	for i, k := range keys {
		if claim(k.name) {
			names[i] = k.name
		}
	}
	for i, k := range keys {
		if names[i] != "" {
			continue
		}
		base := strings.TrimSpace(k.name)
		if reserved[fold(base)] {
			base = metaField + "_" + base
		}
		names[i] = base
		for n := 2; !claim(names[i]); n++ {
			names[i] = base + "_" + strconv.Itoa(n)
		}
	}
	return names
}
