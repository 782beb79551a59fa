package outfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
)

// checkNotKept refuses a path that is, or is inside, something that a run keeps in
// dir or in any other output folder.
func checkNotKept(path, dir string) error {
	kept := []string{results.File, results.StatusFile, ".state", store.Files, store.Tar, store.WARC}
	part, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for parent := filepath.Dir(part); parent != part; part, parent = parent, filepath.Dir(parent) {
		for _, name := range kept {
			// The name counts before the run has made the file, and the file under any other name.
			byName := strings.EqualFold(filepath.Base(part), name) && (sameFile(parent, dir) || local.Exists(parent))
			if byName || sameFile(part, filepath.Join(dir, name)) {
				return fmt.Errorf("%s would replace or disturb the run's %s", path, name)
			}
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
