package local

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	cacheBytes    = 48 << 20
	memTableBytes = 16 << 20
	// maxOpenTables leaves most descriptors to the network, even under a low limit.
	maxOpenTables = 48
)

// ErrCutShort means that a run was stopped in the middle of a long commit. Its
// folder is as after a crash.
var ErrCutShort = errors.New("a long write was cut short, so resume before you read the output")

// database is Pebble, with its ways of failing turned into errors. After a
// failed write Pebble may panic, call Fatalf, or retry for ever in the background.
type database struct {
	*pebble.DB
	broken context.Context
	fail   context.CancelCauseFunc
	// abandoned is set once guard has left work behind.
	abandoned bool
}

func openDatabase(dir string, fs vfs.FS, logger *slog.Logger) (*database, error) {
	db := &database{}
	db.broken, db.fail = context.WithCancelCause(context.Background())
	options := &pebble.Options{
		FS:                 fs,
		FormatMajorVersion: pebble.FormatTableFormatV6,
		CacheSize:          cacheBytes,
		MemTableSize:       memTableBytes,
		MaxOpenFiles:       maxOpenTables,
		Logger:             pebbleLogger{db, logger},
		EventListener:      &pebble.EventListener{BackgroundError: db.reportFault},
	}
	// Every flush spans all the keys, since row ids are random, so each compaction
	// rewrites a whole level. They are therefore made rare, and only for size.
	options.L0CompactionThreshold, options.L0StopWritesThreshold = 12, 48
	options.Experimental.ReadSamplingMultiplier = -1
	options.Experimental.TombstoneDenseCompactionThreshold = -1
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	err := db.guard(context.Background(), func(context.Context) (err error) {
		db.DB, err = pebble.Open(dir, options)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the state in %s: %w", dir, err)
	}
	return db, nil
}

func (db *database) reportFault(err error) {
	db.fail(&faultError{"cannot write the state", err})
}

// guard runs work, whose context ends with ctx or when Pebble breaks. Work that
// does not end soon after, being stuck in Pebble or behind a slow disk, is left
// behind. That is as safe as a crash, provided that nothing else is touched.
func (db *database) guard(ctx context.Context, work func(context.Context) error) error {
	const grace = 1200 * time.Millisecond
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(db.broken, func() { cancel(context.Cause(db.broken)) })()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()

	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(grace):
			db.abandoned, err = true, fmt.Errorf("%w: %w", stopCause(ctx), ErrCutShort)
		}
	}
	return cmp.Or(context.Cause(db.broken), err)
}

// commit returns once the batch is on the disk.
func (db *database) commit(batch *pebble.Batch) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); err == nil {
				panic(cause)
			}
		}
		if err != nil {
			db.reportFault(err)
		}
	}()
	return batch.Commit(pebble.Sync)
}

// close hurries once that channel is closed.
func (db *database) close(hurry <-chan struct{}) error {
	if db.broken.Err() != nil {
		return nil // it may hold its own locks for ever; the next Open recovers it as from a crash
	}
	// All is committed, so a compaction that holds up the close is not waited for.
	const patience = 500 * time.Millisecond
	done := make(chan error, 1)
	go func() { done <- db.Close() }()
	select {
	case err := <-done:
		return err
	case <-hurry:
	case <-db.broken.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(patience):
		return nil
	}
}

// readLedger reports false if nothing was ever committed.
func (db *database) readLedger() (l ledger, found bool, err error) {
	value, closer, err := db.Get(ledgerKey())
	if errors.Is(err, pebble.ErrNotFound) {
		return l, false, nil
	}
	if err != nil {
		return l, false, err
	}
	err = json.Unmarshal(value, &l)
	return l, true, errors.Join(err, closer.Close())
}

func (db *database) unreadInputs() (keys []string, err error) {
	iter, err := db.NewIter(prefixBounds(inputPrefix))
	if err != nil {
		return nil, err
	}
	for iter.First(); iter.Valid(); iter.Next() {
		keys = append(keys, string(iter.Key()[1:]))
	}
	return keys, iter.Close()
}

func prefixBounds(prefix byte) *pebble.IterOptions {
	return &pebble.IterOptions{LowerBound: []byte{prefix}, UpperBound: []byte{prefix + 1}}
}

// filtered is for looking up keys that are often absent, for which a filter answers.
func filtered(prefix byte) *pebble.IterOptions {
	options := prefixBounds(prefix)
	options.UseL6Filters = true
	return options
}

type pebbleLogger struct {
	db     *database
	logger *slog.Logger
}

func (pebbleLogger) Infof(string, ...any) {}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.logger.Debug("state store", "error", fmt.Sprintf(format, args...))
}

// Fatalf must not return: Pebble would go on as if the write had succeeded.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.db.reportFault(fmt.Errorf(format, args...))
	select {}
}
