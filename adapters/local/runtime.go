// Package local is the embedded runtime: it drives the core on one machine, with
// its state in Pebble inside the output folder.
//
// One goroutine, the engine, calls the core and owns the state. Several times a
// second it hands what has happened to another, the committer, and goes on.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/durable"
)

// Config says where a runtime works, and how.
type Config struct {
	// Dir is the output folder. It is made if need be.
	Dir string
	// Store is one of store.Names, or empty for the one that the folder has.
	Store string
	// Fetcher names the fetcher, for the next run's [Runtime.LastFetcher].
	Fetcher string
	// Settings are kept as they are once the run has begun, for [LastSettings].
	Settings []byte
	// ShardSize is for the stores that have shards.
	ShardSize int64
	Naming    store.Naming
	Redo      Redo
	Policy    core.Policy
	Lanes     lanes.Config
	// HostOf returns a URL's host, or the reason why it is no URL.
	HostOf func(url string) (string, error)
	// Since, if set, is an earlier output folder whose bodies are not stored again. It needs
	// Normalize, which returns the URL that is requested for one as given.
	Since     string
	Normalize func(url string) (string, error)
	// OnStoredPause, if set, is told of each host that an earlier run has left paused.
	OnStoredPause func(host string, until time.Time)
	// OnResult, if set, is shown each result just before its commit.
	OnResult func(url string, result core.Result)
	// OnRedo, if set, is told what Redo has picked, before any download.
	OnRedo func(Redone)
	Logger *slog.Logger
}

// disk is how the runtime reaches stable storage. Tests put in one that can lose power.
type disk struct {
	state vfs.FS
	sync  durable.SyncFunc
}

// ErrCutShort means that a run was stopped in the middle of a long commit. Its
// folder is as after a crash.
var ErrCutShort = errors.New("a long write was cut short, so resume before you read the output")

// Runtime is an open output folder.
type Runtime struct {
	config Config
	folder *folder
	board  *board
	// busy is nil unless Run has returned before the engine, and is closed once that has ended.
	busy <-chan struct{}
}

// Open locks the output folder, and brings it back to its last commit.
func Open(config Config) (*Runtime, error) {
	return open(config, disk{state: vfs.Default, sync: durable.Sync})
}

func open(config Config, disk disk) (*Runtime, error) {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if config.OnResult == nil {
		config.OnResult = func(string, core.Result) {}
	}
	if config.OnRedo == nil {
		config.OnRedo = func(Redone) {}
	}
	folder, err := openFolder(config, disk)
	if err != nil {
		return nil, err
	}
	r := &Runtime{config: config, folder: folder, board: &board{folder: folder.layout}}
	r.board.progress.Store(newProgress(folder.ledger))
	return r, nil
}

// Run queues the inputs' new rows, and returns nil once every row in the folder
// has its result. When ctx is done it commits what has finished and returns
// ctx.Err(). Without inputs, it fails at the end if an earlier run left an input
// unread. A runtime runs once.
func (r *Runtime) Run(ctx context.Context, inputs []lists.Input) error {
	abort, cutShort := context.WithCancel(context.WithoutCancel(ctx))
	defer cutShort()
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = r.work(ctx, abort, inputs)
	}()

	select {
	case <-ended:
	case <-ctx.Done():
	}
	// An interrupt is answered within two seconds, however slow the disk.
	if !endsWithin(ended, 1200*time.Millisecond) {
		r.busy = ended
		return fmt.Errorf("%w: %w", ctx.Err(), ErrCutShort)
	}
	if unread := r.Progress().UnreadInputs; err == nil && len(inputs) == 0 && len(unread) > 0 {
		return fmt.Errorf("every queued URL has its result, but an earlier run never read to the end of %s: give that input again",
			strings.Join(unread, ", "))
	}
	return err
}

func (r *Runtime) work(ctx, abort context.Context, inputs []lists.Input) error {
	e := newEngine(abort, r.config, r.folder, r.board)
	err := e.run(ctx, inputs)
	if e.close(); err == nil {
		err = r.folder.clearCaches()
	}
	if broken := r.folder.DB.Err(); broken != nil {
		err = commit.StateFault(broken) // a read may have been the first to notice
	}
	fault := err
	switch {
	case abort.Err() != nil:
		fault = ErrCutShort
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		fault = nil
	}
	return cmp.Or(err, r.board.close(fault))
}

// LastFetcher is the name of the fetcher that the folder was last run with, if any.
func (r *Runtime) LastFetcher() string { return r.folder.ledger.Fetcher }

// Progress is as of the last commit, but for its traffic and writes. It may be called
// from any goroutine, and what it returns is read-only.
func (r *Runtime) Progress() Progress {
	progress := *r.board.progress.Load()
	progress.Writing, progress.WritingBytes = r.board.writes.long()
	progress.Traffic = r.folder.spool.Traffic()
	return progress
}

// Close closes and unlocks the folder. It is called after Run has returned. If that
// left a system call waiting for the disk, the closing follows when the call returns.
func (r *Runtime) Close() error {
	if r.busy == nil || endsWithin(r.busy, 300*time.Millisecond) {
		return r.folder.close()
	}
	go func() {
		<-r.busy
		if err := r.folder.close(); err != nil {
			r.config.Logger.Warn("the output folder did not close", "error", err)
		}
	}()
	return nil
}

func endsWithin(ended <-chan struct{}, limit time.Duration) bool {
	select {
	case <-ended:
		return true
	case <-time.After(limit):
		return false
	}
}
