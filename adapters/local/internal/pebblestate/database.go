// Package pebblestate keeps the embedded runtime's state in Pebble: the rows that
// have been seen, each host's queue, an index of timers, and a ledger. format.go
// has the keys.
package pebblestate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/urlflow/urlflow/adapters/internal/stamp"
	"github.com/urlflow/urlflow/core"
)

const (
	cacheBytes    = 48 << 20
	memTableBytes = 16 << 20
	// maxOpenTables leaves most descriptors to the network, even under a low limit.
	maxOpenTables = 48
)

// DB is the state as of its last commit. It is safe for concurrent use.
type DB struct {
	pebble *pebble.DB
	fuse   *fuse
}

// Open opens or makes the database in dir.
func Open(dir string, fs vfs.FS, logger *slog.Logger) (_ *DB, err error) {
	db := &DB{fuse: newFuse(fs)}
	options := &pebble.Options{
		FS:                 db.fuse,
		FormatMajorVersion: pebble.FormatTableFormatV6,
		CacheSize:          cacheBytes,
		MemTableSize:       memTableBytes,
		MaxOpenFiles:       maxOpenTables,
		Logger:             pebbleLogger{logger},
		EventListener: &pebble.EventListener{
			BackgroundError: db.failInBackground,
			DataCorruption:  func(info pebble.DataCorruptionInfo) { db.failInBackground(info.Details) },
		},
	}
	// Every flush spans all the keys, since row ids are random, so each compaction
	// rewrites a whole level. They are therefore made rare, and only for size.
	options.L0CompactionThreshold, options.L0StopWritesThreshold = 12, 48
	options.Experimental.ReadSamplingMultiplier = -1
	options.Experimental.TombstoneDenseCompactionThreshold = -1
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	if db.pebble, err = pebble.Open(dir, options); err == nil && db.Err() != nil {
		_ = db.Close() // the failed write is the news
	}
	if err = cmp.Or(db.Err(), err); err != nil {
		return nil, fmt.Errorf("cannot open the state in %s: %w", dir, err)
	}
	return db, nil
}

func (db *DB) failInBackground(err error) {
	if !db.fuse.closing.Load() {
		db.fuse.blow(err)
	}
}

// Err is the failure that broke the database, if any. Nothing is committed after
// it, and reads may fail because of it.
func (db *DB) Err() error { return context.Cause(db.fuse.blown) }

// Commit returns once the changes and the ledger are on the disk.
func (db *DB) Commit(changes Changes, ledger Ledger) error {
	batch := changes.batch
	value, err := json.Marshal(ledger)
	if err != nil {
		return err
	}
	err = batch.Set(ledgerKey(), value, nil)
	for _, shard := range ledger.Bodies.Sealed {
		err = cmp.Or(err, batch.Set(shardKey(shard.Path), appendNumbers(nil, shard.Length), nil))
	}
	if err = cmp.Or(err, db.Err()); err == nil {
		err = batch.Commit(pebble.Sync)
	}
	return cmp.Or(db.Err(), err)
}

// Close follows every other use. It abandons a compaction that is under way.
func (db *DB) Close() error {
	db.fuse.closing.Store(true)
	return db.pebble.Close()
}

// Ledger reports false if nothing was ever committed.
func (db *DB) Ledger() (l Ledger, found bool, err error) {
	value, closer, err := db.pebble.Get(ledgerKey())
	if errors.Is(err, pebble.ErrNotFound) {
		return l, false, nil
	}
	if err != nil {
		return l, false, err
	}
	err = json.Unmarshal(value, &l)
	return l, true, errors.Join(err, closer.Close())
}

// UnreadInputs returns the keys of the inputs that were never read to their end.
func (db *DB) UnreadInputs() (keys []string, err error) {
	err = db.each(prefixBounds(inputPrefix), func(key, _ []byte) error {
		keys = append(keys, string(key[1:]))
		return nil
	})
	return keys, err
}

// EachSealedShard visits the shards that will not change again.
func (db *DB) EachSealedShard(visit func(path string, length int64) error) error {
	return db.each(prefixBounds(shardPrefix), func(key, value []byte) error {
		var length int64
		if _, err := readNumbers(value, &length); err != nil {
			return err
		}
		return visit(string(key[1:]), length)
	})
}

// Timer is a host's place in the index.
type Timer struct {
	Host    string
	Trigger time.Time
}

// Timers yields those that are set for that time or later, as they were when it
// began. An error comes last.
func (db *DB) Timers(from time.Time) iter.Seq2[Timer, error] {
	bounds := prefixBounds(timerPrefix)
	bounds.LowerBound = timerKey(stamp.Of(from), "")
	stopped := errors.New("no more are wanted")
	return func(yield func(Timer, error) bool) {
		err := db.each(bounds, func(key, _ []byte) error {
			trigger, host, err := decodeTimerKey(key)
			if err == nil && !yield(Timer{host, trigger}, nil) {
				return stopped
			}
			return err
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(Timer{}, err)
		}
	}
}

// EachHost visits the hosts that have URLs queued.
func (db *DB) EachHost(visit func(batch core.Batch, size int)) error {
	return db.each(prefixBounds(hostPrefix), func(key, value []byte) error {
		h, err := decodeHeader(string(key[1:]), value)
		if err == nil {
			visit(h.batch, h.size)
		}
		return err
	})
}

// each does not see what is committed meanwhile.
func (db *DB) each(bounds *pebble.IterOptions, visit func(key, value []byte) error) error {
	iter, err := db.pebble.NewIter(bounds)
	if err != nil {
		return err
	}
	for iter.First(); iter.Valid() && err == nil; iter.Next() {
		err = visit(iter.Key(), iter.Value())
	}
	return errors.Join(err, iter.Close())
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

type pebbleLogger struct{ logger *slog.Logger }

func (pebbleLogger) Infof(string, ...any) {}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.logger.Debug("state store", "error", fmt.Sprintf(format, args...))
}

// Fatalf must not return. Behind the fuse, only a bug leads to it.
func (pebbleLogger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
