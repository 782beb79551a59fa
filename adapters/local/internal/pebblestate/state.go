package pebblestate

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/urlflow/urlflow/adapters/internal/stamp"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// These keep a commit well inside one of Pebble's memory tables; a larger one is flushed by itself.
const maxCommitBytes, maxCommitWrites = 2 << 20, 12_000

// State is the database with the changes that are not yet committed. It belongs to
// one goroutine, which goes on while another commits what [State.Cut] gave it.
type State struct {
	// LastID and Pending go into the ledger.
	LastID  core.EntryID
	Pending int64

	db *pebble.DB
	// open has the writes since the last cut, and cut those that are being committed.
	// view has both, and reads go through it.
	open, cut, view     *pebble.Batch
	openMarks, cutMarks marks
	// marking is set from the first mark on. sieve is nil if the database had any then.
	marking bool
	sieve   *sieve
	// These last until a commit, since opening an iterator costs more than a seek.
	// headers does not see the view: a host that has changed is in memory.
	headers, entries *pebble.Iterator
	changed          []*Host
	cachedBytes      int

	// timerCursor is where the search for due hosts goes on. The hosts before
	// it have been visited, and are in memory.
	timerCursor []byte
	// nextTimer is the first trigger from the cursor on, or zero if there is none.
	nextTimer time.Time

	// Scratch space.
	key, value []byte
	first      []core.Entry
}

// Changes are the writes of one commit.
type Changes struct{ batch *pebble.Batch }

// NewState begins at the database's last commit, which wrote the ledger.
func NewState(db *DB, ledger Ledger) *State {
	reused := pebble.WithMaxRetainedSizeBytes(3 * maxCommitBytes)
	newMarks := func() marks { return marks{map[results.RowID]struct{}{}, db.pebble.NewBatch(reused)} }
	return &State{
		LastID: ledger.LastID, Pending: ledger.Pending, db: db.pebble,
		open: db.pebble.NewBatch(reused), cut: db.pebble.NewBatch(reused), view: db.pebble.NewIndexedBatch(),
		openMarks: newMarks(), cutMarks: newMarks(),
		timerCursor: []byte{timerPrefix}, nextTimer: stamp.Time(1),
	}
}

func (s *State) set(key, value []byte) error {
	return cmp.Or(s.open.Set(key, value, nil), s.view.Set(key, value, nil))
}

func (s *State) delete(key []byte) error {
	return cmp.Or(s.open.Delete(key, nil), s.view.Delete(key, nil))
}

// deleteOnce is for a key that was set once. The two then cancel out without leaving a tombstone.
func (s *State) deleteOnce(key []byte) error {
	return cmp.Or(s.open.SingleDelete(key, nil), s.view.SingleDelete(key, nil))
}

// Changed reports whether there is anything to cut.
func (s *State) Changed() bool {
	return len(s.changed) > 0 || !s.open.Empty() || len(s.openMarks.has) > 0
}

// Full reports whether the changes since the last cut are enough for one commit.
func (s *State) Full() bool {
	return s.open.Len() >= maxCommitBytes || int(s.open.Count())+len(s.openMarks.has)+len(s.changed) >= maxCommitWrites
}

// CacheIsFull reports whether no further host should be started until others are unloaded.
func (s *State) CacheIsFull() bool { return s.cachedBytes >= maxCachedBytes }

// Cut returns the changes so far, for [DB.Commit]. Once that has succeeded, a call
// of [State.Committed] must come before the next cut.
func (s *State) Cut() (Changes, error) {
	slices.SortFunc(s.changed, func(a, b *Host) int { return strings.Compare(a.name, b.name) })
	for _, h := range s.changed {
		if err := h.save(); err != nil {
			return Changes{}, err
		}
	}
	clear(s.changed)
	s.changed, s.open, s.cut = s.changed[:0], s.cut, s.open
	s.openMarks, s.cutMarks = s.cutMarks, s.openMarks
	return Changes{s.cut}, s.cut.Apply(s.cutMarks.keys, nil)
}

// Committed says that the database has the changes of the last cut.
func (s *State) Committed() error {
	if err := s.Close(); err != nil {
		return err
	}
	s.cut.Reset()
	s.cutMarks.keys.Reset()
	clear(s.cutMarks.has)
	// Pebble would not keep a large buffer, and would grow the next one step by step.
	size := s.view.Len()
	_ = s.view.Close() // it fails only the second time
	s.view = s.db.NewIndexedBatchWithSize(size)
	return s.view.Apply(s.open, nil)
}

// Close lets the database be closed. The state may still be used, and closed again.
func (s *State) Close() (err error) {
	for _, iter := range []*pebble.Iterator{s.headers, s.entries} {
		if iter != nil {
			err = errors.Join(err, iter.Close())
		}
	}
	s.headers, s.entries = nil, nil
	return err
}

// BeginInput records that an input has rows that are yet to be queued.
func (s *State) BeginInput(key string) error { return s.set(inputKey(key), nil) }

// EndInput records that it has no more.
func (s *State) EndInput(key string) error { return s.delete(inputKey(key)) }

// Load reads a host, or begins it. The caller keeps it, and does not load it again,
// until its changes are committed.
func (s *State) Load(name string) (_ *Host, err error) {
	h := &Host{name: strings.Clone(name), state: s, front: front{total: &s.cachedBytes}}
	if s.headers == nil {
		if s.headers, err = s.db.NewIter(filtered(hostPrefix)); err != nil {
			return nil, err
		}
	}
	s.key = append(append(s.key[:0], hostPrefix), name...)
	if h.stored = s.headers.SeekPrefixGE(s.key); h.stored {
		h.header, err = decodeHeader(h.name, s.headers.Value())
	}
	h.storedTrigger = stamp.Of(h.batch.Trigger)
	return h, cmp.Or(err, s.headers.Error())
}

// queue returns an iterator over part of a host's queue, valid until the next call.
func (s *State) queue(host string, from position) (_ *pebble.Iterator, err error) {
	bounds := &pebble.IterOptions{LowerBound: appendQueueKey(nil, host, from), UpperBound: queueEnd(host)}
	if s.entries == nil {
		s.entries, err = s.view.NewIter(bounds)
	} else {
		s.entries.SetOptions(bounds) // which also shows it the view's new writes
	}
	return s.entries, err
}
