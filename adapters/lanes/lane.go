package lanes

import (
	"context"
	"sync"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/core"
)

const (
	// lease is how long accepted entries may begin after the last offer, so that
	// a lane whose runtime has gone quiet stops by itself.
	lease = 15 * time.Second
	// timeSlice is how long a lane keeps its place while others wait for one.
	timeSlice = time.Minute
)

// Lane runs the downloads of one host. It is safe for concurrent use.
type Lane struct {
	pool   *Pool
	host   string
	notify func(low bool)
	ctx    context.Context
	cancel context.CancelFunc

	mu          sync.Mutex
	downloads   map[core.EntryID]*download
	queue       []*download
	workers     int
	offered     time.Time
	activeSince time.Time
	yielding    bool
}

var _ core.Downloads = (*Lane)(nil)

type download struct {
	id      core.EntryID
	request core.Request
	// result is nil until the download has finished, and body unless it is OK.
	result *core.Result
	body   *spool.Body
	// held is its share of the pool's held bytes.
	held int64
}

// Open returns an idle lane. notify is called, on any goroutine, whenever a
// download has ended; low means that the lane has run out of queued work or
// is about to.
func (p *Pool) Open(host string, notify func(low bool)) *Lane {
	l := &Lane{pool: p, host: host, notify: notify, downloads: map[core.EntryID]*download{}}
	l.ctx, l.cancel = context.WithCancel(p.ctx)
	return l
}

// Window implements [core.Downloads].
func (l *Lane) Window() int { return l.pool.config.Load().window(l.host) }

// Start implements [core.Downloads].
func (l *Lane) Start(entries []core.Entry) {
	config, now := l.pool.config.Load(), time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.offered = now
	idle := l.workers == 0
	if l.yielding || !idle && now.Sub(l.activeSince) > timeSlice && l.pool.contended(now) {
		// It refuses until it has run dry, and once more, so that another takes its place.
		l.yielding = !idle
		return
	}
	if l.ctx.Err() != nil || l.pool.Saturated() {
		return
	}

	window := config.window(l.host)
	for _, entry := range entries {
		if len(l.queue) >= window {
			break
		}
		if l.downloads[entry.ID] != nil {
			continue
		}
		if idle {
			if !l.pool.admit() {
				return
			}
			idle, l.activeSince = false, now
		}
		d := &download{id: entry.ID, request: core.Request{URL: entry.URL, Attempts: entry.Attempts}}
		l.downloads[d.id] = d
		l.queue = append(l.queue, d)
	}
	for range min(len(l.queue), config.workers()-l.workers) {
		l.workers++
		l.pool.workers.Go(l.work)
	}
}

// Collect implements [core.Downloads].
func (l *Lane) Collect(id core.EntryID) (core.Result, core.Stage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch d := l.downloads[id]; {
	case d == nil:
		return core.Result{}, core.NotStarted
	case d.result == nil:
		return core.Result{}, core.Running
	default:
		return *d.result, core.Finished
	}
}

// body is nil unless the download has finished as OK.
func (l *Lane) body(id core.EntryID) *spool.Body {
	l.mu.Lock()
	defer l.mu.Unlock()
	if d := l.downloads[id]; d != nil {
		return d.body
	}
	return nil
}

// Release forgets a finished download, once its entry has left the state for good.
func (l *Lane) Release(id core.EntryID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if d := l.downloads[id]; d != nil && d.result != nil {
		l.forget(d)
	}
}

// Busy reports whether a download is queued or running.
func (l *Lane) Busy() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.workers > 0
}

// Empty reports whether the lane has neither downloads nor results.
func (l *Lane) Empty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.downloads) == 0
}

// Close cancels the lane's downloads, without waiting, and drops its results.
func (l *Lane) Close() {
	l.cancel()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = nil
	for _, d := range l.downloads {
		l.forget(d)
	}
}

func (l *Lane) forget(d *download) {
	delete(l.downloads, d.id)
	l.pool.heldBytes.Add(-d.held)
	if d.body != nil {
		d.body.Release()
	}
}

// dropQueue gives back the entries that have not begun; the core offers them again.
func (l *Lane) dropQueue() {
	for _, d := range l.queue {
		l.forget(d)
	}
	l.queue = nil
}
