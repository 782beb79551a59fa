package local

import (
	"encoding/json"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/internal/durable"
)

// board shows a run's progress to other goroutines, and through the status file to
// other processes. It writes that on a goroutine of its own, so that a run which is
// busy with a long step is not taken for one that was killed.
type board struct {
	folder   layout
	progress atomic.Pointer[Progress]

	// stop is nil until the board is opened.
	stop    chan struct{}
	writing sync.WaitGroup
}

func (b *board) open() error {
	if err := b.writeStatus(true); err != nil {
		return err
	}
	b.stop = make(chan struct{})
	b.writing.Go(func() {
		for ticks := time.Tick(results.StatusInterval); ; {
			select {
			case <-ticks:
				_ = b.writeStatus(true) // a disk that fails will fail a commit too
			case <-b.stop:
				return
			}
		}
	})
	return nil
}

// close writes the last status.
func (b *board) close() error {
	if b.stop == nil {
		return nil
	}
	close(b.stop)
	b.writing.Wait()
	return b.writeStatus(false)
}

func (b *board) writeStatus(running bool) error {
	progress := b.progress.Load()
	text, err := json.Marshal(results.Status{
		UpdatedAt: time.Now().UTC(), Running: running, Done: progress.Done(), Pending: progress.Pending,
		UnreadInputs: progress.UnreadInputs, Hosts: progress.Busiest,
	})
	if err != nil {
		return err
	}
	// It is not synced: nothing depends on it, and the next run writes another.
	unsynced := func(...string) error { return nil }
	if err := durable.Replace(b.folder.status(), filepath.Join(b.folder.temp(), results.StatusFile), append(text, '\n'), unsynced); err != nil {
		return &commit.Fault{Doing: "cannot write the status", Err: err}
	}
	return nil
}
