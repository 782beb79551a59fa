package local

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/urlflow/urlflow/adapters/since"
	"github.com/urlflow/urlflow/adapters/store"
)

// openEarlier comes before the first download.
func (e *engine) openEarlier(ctx context.Context) (err error) {
	if e.config.Since == "" {
		return nil
	}
	f := e.folder
	e.earlier, err = since.Open(ctx, since.Config{
		Dir: e.config.Since, Table: f.sinceTable(), Temp: f.temp(), Sync: f.sync, Normalize: e.config.Normalize, Logger: e.config.Logger,
		KeepsBodies: e.ledger.Store != store.None && !e.config.Lanes.HeadersOnly, Archives: e.ledger.Store == store.WARC,
	})
	return err
}

// clearCaches deletes what only an unfinished run has a use for.
func (f *folder) clearCaches() error {
	if err := os.Remove(f.sinceTable()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.parts.Clear()
}
