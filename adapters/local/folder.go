package local

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/internal/durable"
)

// ErrOtherSettings means that the output folder has another store or fetcher, or cannot
// redo the rows that are asked for.
var ErrOtherSettings = errors.New("the settings do not fit the folder")

// folder is an output folder, locked and as of its last commit.
type folder struct {
	layout
	sync durable.SyncFunc
	commit.Targets
	spool *spool.Spool
	parts *spool.Parts
	// ledger is the one that the folder was opened with.
	ledger        pebblestate.Ledger
	formatVersion int
	closers       []func() error
}

func openFolder(config Config, disk disk) (_ *folder, err error) {
	f := &folder{layout: layout(config.Dir), sync: disk.sync}
	defer func() {
		if err != nil {
			err = errors.Join(err, f.close())
		}
	}()
	if !Exists(config.Dir) {
		// Before anything is made, so that a refused folder stays as it was.
		if err := config.Redo.check(f.layout, pebblestate.Ledger{Store: config.Store}); err != nil {
			return nil, err
		}
		if err := commit.CheckResults(f.results(), pebblestate.ResultsMark{}, false); err != nil {
			return nil, err
		}
		if err := commit.CheckResults(f.status(), pebblestate.ResultsMark{}, false); err != nil {
			return nil, err
		}
	}
	if err := f.claim(); err != nil {
		return nil, err
	}
	if f.DB, err = pebblestate.Open(f.database(), disk.state, config.Logger); err != nil {
		return nil, err
	}
	f.closers = append(f.closers, f.DB.Close)
	if err := f.loadLedger(config); err != nil {
		return nil, err
	}
	if err := f.openOutputs(config); err != nil {
		return nil, err
	}
	return f, f.openSpool()
}

func (f *folder) openSpool() (err error) {
	if f.parts, err = spool.OpenParts(f.partial()); f.ledger.Store == store.None {
		f.spool = spool.Discarding(f.parts)
	} else {
		f.spool = spool.OnDisk(f.temp(), f.parts)
	}
	return err
}

// claim locks the folder, checks its format and empties its temporary files.
func (f *folder) claim() error {
	if err := os.MkdirAll(f.state(), 0o777); err != nil {
		return fmt.Errorf("cannot make the output folder: %w", err)
	}
	lock, err := f.takeLock()
	if err != nil {
		return err
	}
	f.closers = append(f.closers, lock.Close)

	isNew := !Exists(string(f.layout))
	if !isNew {
		if err := f.checkVersion(); err != nil {
			return err
		}
	} else if left, _ := os.ReadDir(f.temp()); slices.ContainsFunc(left, func(e fs.DirEntry) bool { return e.Name() != "version" }) {
		return notOurs(f.temp())
	} else if left, _ := os.ReadDir(f.partial()); len(left) > 0 {
		return notOurs(f.partial())
	}
	if err := errors.Join(os.RemoveAll(f.temp()), os.Mkdir(f.temp(), 0o777)); err != nil || !isNew {
		return err
	}
	if err := f.upgrade(); err != nil {
		return err
	}
	return f.sync(string(f.layout), filepath.Join(string(f.layout), ".."))
}

func notOurs(path string) error {
	return fmt.Errorf("%s is not urlflow's, and will not be emptied: choose another --out", path)
}

// upgrade gives the folder this release's format version, which keeps older ones out.
func (f *folder) upgrade() error {
	if f.formatVersion == pebblestate.FormatVersion {
		return nil
	}
	f.formatVersion = pebblestate.FormatVersion
	return durable.Replace(f.version(), filepath.Join(f.temp(), "version"), fmt.Appendln(nil, f.formatVersion), f.sync)
}

func (f *folder) takeLock() (io.Closer, error) {
	lock, err := vfs.Default.Lock(f.lock())
	if _, cannotCreate := errors.AsType[*fs.PathError](err); cannotCreate {
		return nil, fmt.Errorf("cannot write to the output folder: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is in use by another urlflow process: wait for it, or choose another --out (%w)", f.layout, err)
	}
	return lock, nil
}

func (f *folder) checkVersion() error {
	text, err := os.ReadFile(f.version())
	if err != nil {
		return err
	}
	switch f.formatVersion, err = strconv.Atoi(strings.TrimSpace(string(text))); {
	case err != nil || f.formatVersion < 1:
		return fmt.Errorf("%s does not hold a format version", f.version())
	case f.formatVersion > pebblestate.FormatVersion:
		return fmt.Errorf("%s has format version %d, and this urlflow reads up to %d: use a newer urlflow",
			f.layout, f.formatVersion, pebblestate.FormatVersion)
	}
	return nil
}

func (f *folder) loadLedger(config Config) error {
	kind := config.Store
	l, found, err := f.DB.Ledger()
	switch {
	case err != nil:
		return fmt.Errorf("cannot read the state in %s: %w", f.state(), err)
	case !found:
		l = pebblestate.Ledger{Store: cmp.Or(kind, store.Files), HeadersOnly: config.Lanes.HeadersOnly}
	case l.HeadersOnly != config.Lanes.HeadersOnly:
		// A row has one result, so a check would stand in for its download.
		return fmt.Errorf("%w: %s was begun with --headers-only=%t, and checks and downloads cannot share a folder: pass that, or choose another --out",
			ErrOtherSettings, f.layout, l.HeadersOnly)
	case kind != "" && l.Store != kind:
		return fmt.Errorf("%w: %s was begun with --store %s and cannot go on with --store %s: pass --store %[3]s, or choose another --out",
			ErrOtherSettings, f.layout, l.Store, kind)
	}
	f.ledger = l
	return config.Redo.check(f.layout, l)
}

func (f *folder) close() (err error) {
	for _, closer := range slices.Backward(f.closers) {
		err = errors.Join(err, closer())
	}
	f.closers = nil
	return err
}
