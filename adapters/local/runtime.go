// Package local is the embedded runtime: it drives the core on one machine, with
// its state in Pebble inside the output folder.
//
// One goroutine, the engine, calls the core and owns the state. Several times a
// second it commits: bodies reach the disk, then result lines, and only then does
// the state record them as done, along with the length of each output file. A
// restart cuts the files back to those lengths.
package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/durable"
)

// Config says where a runtime works, and how.
type Config struct {
	// Dir is the output folder. It is made if need be.
	Dir string
	// Store is one of store.Names, or empty for the one that the folder has.
	Store string
	// Fetcher names the fetcher. If it is only the default, a folder that was last
	// run with another is refused, so that a forgotten flag fetches nothing else.
	Fetcher          string
	FetcherIsDefault bool
	// ShardSize is for the stores that have shards.
	ShardSize int64
	// RetryFailed queues again the rows whose results are transient failures.
	RetryFailed bool
	Policy      core.Policy
	Lanes       lanes.Config
	// HostOf returns a URL's host, or the reason why it is no URL.
	HostOf func(url string) (string, error)
	// OnResult, if set, is shown each result just before its commit.
	OnResult func(url string, result core.Result)
	Logger   *slog.Logger
}

// disk is how the runtime reaches stable storage. Tests put in one that can lose power.
type disk struct {
	state vfs.FS
	sync  durable.SyncFunc
}

// Runtime is an open output folder.
type Runtime struct {
	config   Config
	folder   *folder
	progress atomic.Pointer[Progress]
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
	folder, err := openFolder(config, disk)
	if err != nil {
		return nil, err
	}
	r := &Runtime{config: config, folder: folder}
	r.progress.Store(newProgress(folder.ledger))
	return r, nil
}

// Run queues the inputs' new rows, and returns nil once every row in the folder
// has its result. When ctx is done it commits what has finished and returns
// ctx.Err(). Without inputs, it fails at the end if an earlier run left an input
// unread. A runtime runs once.
func (r *Runtime) Run(ctx context.Context, inputs []lists.Input) error {
	r.folder.interrupted = ctx.Done()
	err := r.folder.db.guard(ctx, func(ctx context.Context) error {
		return newEngine(r.config, r.folder, &r.progress).run(ctx, inputs)
	})
	if err != nil || len(inputs) > 0 {
		return err
	}
	unread, err := r.folder.db.unreadInputs()
	if len(unread) > 0 {
		return fmt.Errorf("every queued URL has its result, but an earlier run never read to the end of %s: give that input again",
			strings.Join(unread, ", "))
	}
	return err
}

// Progress is as of the last commit. It may be called from any goroutine, and
// what it returns is read-only.
func (r *Runtime) Progress() Progress { return *r.progress.Load() }

// Close unlocks the folder. It is called after Run has returned.
func (r *Runtime) Close() error { return r.folder.close() }

// stopCause is why ctx ended: a fault, if one was given, or else its plain error.
func stopCause(ctx context.Context) error {
	if fault, ok := errors.AsType[*faultError](context.Cause(ctx)); ok {
		return fault
	}
	return ctx.Err()
}

// faultError is a failure of this machine. It ends the run and blames no URL.
type faultError struct {
	doing string
	err   error
}

func (e *faultError) Error() string {
	return e.doing + ": " + e.err.Error() + ". No URL is blamed: mend that, and run the same command again to resume"
}
func (e *faultError) Unwrap() error { return e.err }
