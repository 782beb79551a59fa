package lanes

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

const (
	// lease is how long accepted entries may begin after the last offer, so that
	// a lane whose runtime has gone quiet stops by itself.
	lease = 15 * time.Second
	// maxWorkers bounds the downloads of one lane. Most of that many have been
	// redirected to other hosts.
	maxWorkers = 1024
	// blockSize bounds the downloads that are allocated together.
	blockSize = 32
)

// Lane runs the downloads of one host. It is safe for concurrent use.
type Lane struct {
	pool   *Pool
	host   string
	notify func(low bool)
	ctx    context.Context
	cancel context.CancelFunc
	urgent atomic.Bool

	mu        sync.Mutex
	downloads map[core.EntryID]*download
	queue     []*download
	// Each of workers runs a download, and unadmitted of those still wait for the host.
	workers, unadmitted int
	pace                float64

	// These are as of the last offer.
	offered time.Time
	batch   core.Batch
	// backlog counts the entries of the batch that have not begun.
	backlog int
	// lowMark is the length of the queue at which more is asked for, or -1 if the host has no more.
	lowMark int
	// reach is how many entries, from the front, take in all of the lane's downloads.
	reach int

	activeSince, movedAt time.Time
	// ended counts the downloads that have got a result since activeSince.
	ended             int
	stallTimer        *time.Timer
	yielding, stalled bool
}

type download struct {
	id                         core.EntryID
	url, resume, checksum      string
	attempts                   int
	begun, admitted, forgotten bool
	// result is nil until the download has finished.
	result *ending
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

// Window implements [core.Downloads]. It reaches past the downloads that are
// running, so that slow ones keep no others from starting, and never leaves out a
// result, whose memory others may be waiting for.
func (l *Lane) Window() int {
	config := l.pool.config.Load()
	rate := config.RateOf(l.host)
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(config.window(rate, l.pace)+l.workers, l.reach)
}

// SetPace tells the lane how many entries a second really end. That is more than the
// rate if they need no request, and a lane that is seldom refilled must then accept more.
func (l *Lane) SetPace(pace float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pace = pace
}

// start takes an offer of entries from a batch that has backlog in all.
func (l *Lane) start(entries []core.Entry, batch core.Batch, backlog int, rows Output) {
	config, now := l.pool.config.Load(), time.Now()
	rate := config.RateOf(l.host)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.offered, l.batch, l.backlog, l.reach = now, batch, backlog, 0
	for i, entry := range entries {
		if d := l.downloads[entry.ID]; d != nil {
			if l.reach = i + 1; d.begun {
				l.backlog--
			}
		}
	}
	if l.ctx.Err() != nil || l.pool.Saturated() {
		return
	}
	l.pool.rank(l, secondsNeeded(backlog, rate))
	if !l.mayAccept(now) {
		return
	}

	window := config.window(rate, l.pace)
	// Downloads are begun, collected and released in order, which is quicker if they lie so.
	var block []download
	for i, entry := range entries {
		if len(l.queue) >= window {
			break
		}
		if l.downloads[entry.ID] == nil {
			checksum, err := config.checksumOf(entry, rows)
			if err != nil {
				l.pool.onFault(err)
				break
			}
			if len(block) == 0 {
				block = make([]download, min(len(entries)-i, window-len(l.queue), blockSize))
			}
			d := &block[0]
			*d, block = download{id: entry.ID, url: entry.URL, resume: entry.Resume, checksum: checksum, attempts: entry.Attempts}, block[1:]
			l.downloads[d.id] = d
			l.queue, l.reach = append(l.queue, d), max(l.reach, i+1)
		}
	}
	l.lowMark = -1
	if backlog > len(entries) || len(l.queue) >= window {
		l.lowMark = len(l.queue) / 8
	}
	l.addWorker()
	if l.workers == 0 {
		l.pool.unrank(l)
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
		return d.result.Result, core.Finished
	}
}

// kept returns what a finished download has beside its result.
func (l *Lane) kept(id core.EntryID) (*spool.Body, *results.Earlier) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if d := l.downloads[id]; d != nil && d.result != nil {
		return d.result.Body, d.result.Earlier
	}
	return nil, nil
}

// Release forgets a finished download, once its entry has left the state for good.
func (l *Lane) Release(id core.EntryID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if d := l.downloads[id]; d != nil && d.result != nil {
		l.forget(d)
	}
}

// Withdraw takes back an entry that was offered, and reports false if its download has begun.
func (l *Lane) Withdraw(id core.EntryID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	d := l.downloads[id]
	if d == nil || d.begun {
		return d == nil
	}
	l.withdraw(d)
	return true
}

// Retain forgets the downloads of entries other than these, except those that are running.
func (l *Lane) Retain(entries []core.Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	strays := maps.Clone(l.downloads)
	for _, entry := range entries {
		delete(strays, entry.ID)
	}
	for _, d := range strays {
		if !d.begun || d.result != nil {
			l.withdraw(d)
		}
	}
}

func (l *Lane) withdraw(d *download) {
	l.forget(d)
	l.queue = slices.DeleteFunc(l.queue, func(queued *download) bool { return queued == d })
}

// Busy reports whether a download is queued or running.
func (l *Lane) Busy() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.workers > 0
}

// Reached returns the results a second that a busy lane gets, if that is known and
// below the rate that is allowed. Otherwise it returns allowed, which is 0 for any.
func (l *Lane) Reached(allowed float64) float64 {
	const leastResults, leastTime = 4, 5 * time.Second
	l.mu.Lock()
	defer l.mu.Unlock()
	took := time.Since(l.activeSince)
	if reached := float64(l.ended) / took.Seconds(); l.ended >= leastResults && took >= leastTime && (allowed == 0 || reached < allowed) {
		return reached
	}
	return allowed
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
		if d.result != nil && d.result.Body != nil {
			d.result.Body.Suspend() // its result was not committed
		}
		l.forget(d)
	}
}

func (l *Lane) forget(d *download) {
	if !d.forgotten {
		delete(l.downloads, d.id)
		d.forgotten = true
	}
	if d.held > 0 {
		l.pool.heldBytes.Add(-d.held)
		l.pool.heldResults.Add(-1)
	}
	if d.result != nil && d.result.Body != nil {
		d.result.Body.Release()
	}
}

// dropQueue gives back the entries that have not begun; the core offers them again.
func (l *Lane) dropQueue() {
	for _, d := range l.queue {
		l.forget(d)
	}
	l.queue = nil
}
