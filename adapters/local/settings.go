package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/internal/durable"
)

// LastSettings returns the [Config.Settings] of the last run in dir, or nil if it kept none.
// They are a file beside the database, since they are needed before the folder can be opened.
func LastSettings(dir string) ([]byte, error) {
	text, err := os.ReadFile(layout(dir).settings())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func (f *folder) keepSettings(text []byte) error {
	if text == nil {
		return nil
	}
	if err := durable.Replace(f.settings(), filepath.Join(f.temp(), "settings"), text, f.sync); err != nil {
		return &commit.Fault{Doing: "cannot store the settings", Err: err}
	}
	return nil
}
