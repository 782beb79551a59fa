package arguments

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/adapters/results"
)

// folder reads no output folder, not even one that this run is about to begin: its
// results and bodies would be new rows each time the command is run again.
func folder(dir string, options lists.Options) (lists.Input, error) {
	switch {
	case local.Exists(dir):
		return lists.Input{}, &lists.Error{Name: dir, Err: fmt.Errorf(
			"it is an output folder: finish it with urlflow fetch --out %s, or give %s to read its URLs", dir, filepath.Join(dir, results.File))}
	case sameFolder(dir, options.Output):
		return lists.Input{}, &lists.Error{Name: dir, Err: errors.New("it is the output folder too: give another --out")}
	}
	return lists.Folder(dir, options, func(below string) bool { return local.Exists(below) || sameFolder(below, options.Output) })
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// Warn tells what the folders among the inputs have beside their lists, and which lists may be misread.
func Warn(inputs []lists.Input, logger *slog.Logger) {
	for _, input := range inputs {
		if input.PassedOver != "" {
			logger.Warn("some files are not read as lists", "folder", input.Name, "files", input.PassedOver)
		}
		if input.Warning != "" {
			logger.Warn("a list may be misread", "list", input.Name, "cause", input.Warning)
		}
	}
}
