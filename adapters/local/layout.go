package local

import (
	"os"
	"path/filepath"

	"github.com/urlflow/urlflow/adapters/results"
)

// layout names the parts of the output folder at this path.
type layout string

func (l layout) results() string    { return filepath.Join(string(l), results.File) }
func (l layout) status() string     { return filepath.Join(string(l), results.StatusFile) }
func (l layout) state() string      { return filepath.Join(string(l), ".state") }
func (l layout) lock() string       { return filepath.Join(l.state(), "lock") }
func (l layout) version() string    { return filepath.Join(l.state(), "version") }
func (l layout) settings() string   { return filepath.Join(l.state(), "settings.json") }
func (l layout) database() string   { return filepath.Join(l.state(), "db") }
func (l layout) temp() string       { return filepath.Join(l.state(), "tmp") }
func (l layout) partial() string    { return filepath.Join(l.state(), "partial") }
func (l layout) sinceTable() string { return filepath.Join(l.state(), "since.index") }
func (l layout) nextStatus() string { return filepath.Join(l.temp(), results.StatusFile) }
func (l layout) reserve() string    { return filepath.Join(l.temp(), "reserve") }
func (l layout) keptLines() string  { return filepath.Join(l.state(), "results.next") }
func (l layout) retryLines() string { return filepath.Join(l.state(), "retry.jsonl") }

// Exists reports whether dir is the output folder of an earlier run.
func Exists(dir string) bool {
	_, err := os.Stat(layout(dir).version())
	return err == nil
}
