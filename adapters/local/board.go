package local

import (
	"encoding/json"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/adapters/results"
)

// reserveBytes are set aside for the last status, since the disk may be full by then.
const reserveBytes = 16 << 10

// board shows a run's progress to other goroutines, and through the status file to
// other processes. It writes that on a goroutine of its own, so that a run which is
// busy with a long step is not taken for one that was killed.
type board struct {
	folder   layout
	progress atomic.Pointer[Progress]
	writes   writes

	// stop is nil until the board is opened.
	stop    chan struct{}
	writing sync.WaitGroup
}

func (b *board) open(progress *Progress) error {
	b.progress.Store(progress)
	if err := os.WriteFile(b.folder.reserve(), make([]byte, reserveBytes), 0o666); err != nil {
		return statusFault(err)
	}
	if err := b.writeStatus(); err != nil {
		return err
	}
	b.stop = make(chan struct{})
	b.writing.Go(func() {
		for ticks := time.Tick(results.StatusInterval); ; {
			select {
			case <-ticks:
				_ = b.writeStatus() // a disk that fails will fail a commit too
			case <-b.stop:
				return
			}
		}
	})
	return nil
}

// close writes the last status, with the fault that ended the run, if any.
func (b *board) close(fault error) error {
	if b.stop == nil {
		return nil
	}
	close(b.stop)
	b.writing.Wait()
	_ = os.Remove(b.folder.nextStatus()) // a failed write may have left it
	status := b.status()
	status.Running = false
	if fault != nil {
		status.Error = fault.Error()
	}
	return statusFault(b.replaceStatus(status, b.folder.reserve()))
}

func (b *board) status() results.Status {
	progress := b.progress.Load()
	return results.Status{
		UpdatedAt: time.Now().UTC(), Running: true, Done: progress.Done(), Pending: progress.Pending,
		UnreadInputs: progress.UnreadInputs, Hosts: progress.Busiest, HostsDown: progress.DownHosts,
	}
}

func (b *board) writeStatus() error {
	return statusFault(b.replaceStatus(b.status(), b.folder.nextStatus()))
}

// replaceStatus writes over the blocks that temp has. It does not sync: nothing
// depends on the status, and the next run writes another.
func (b *board) replaceStatus(status results.Status, temp string) error {
	text, err := json.Marshal(status)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	n, err := file.Write(append(text, '\n'))
	if err = errors.Join(err, file.Truncate(int64(n)), file.Close()); err != nil {
		return err
	}
	return os.Rename(temp, b.folder.status())
}

func statusFault(err error) error {
	if err == nil {
		return nil
	}
	return &commit.Fault{Doing: "cannot write the status", Err: err}
}
