// Package lanes runs downloads in the background, in one lane for each host.
// A [Lane] is the core's Downloads port, for either runtime.
package lanes

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/core"
)

const (
	// lookahead is how much of a host's rate a lane accepts.
	lookahead        = 10 * time.Second
	defaultMaxWindow = 1000
	// maxHeldBytes bounds the results that are not released. Each counts as its
	// body and resultBytes.
	resultBytes  = 1 << 10
	maxHeldBytes = 256 << 20
)

// Config says how downloads are run. The fetcher does the pacing; the rates only
// size the lanes so that it always has work.
type Config struct {
	Fetcher core.Fetcher
	// Rate returns a host's requests a second, or zero for unlimited. Nil is unlimited too.
	Rate func(host string) float64
	// HostConcurrency is how many downloads one lane runs at a time.
	HostConcurrency int
	// MaxWindow is how many entries a lane accepts when its rate is high or
	// unlimited: 1000 if zero.
	MaxWindow int
	// MaxActive is how many lanes download at a time.
	MaxActive int
	// MaxBody is the size cap in bytes, or zero for none.
	MaxBody int64
}

func (c *Config) workers() int { return max(c.HostConcurrency, 1) }

// RateOf is a host's requests a second, or zero for unlimited.
func (c *Config) RateOf(host string) float64 {
	if c.Rate == nil {
		return 0
	}
	return c.Rate(host)
}

func (c *Config) window(host string) int {
	window := float64(cmp.Or(c.MaxWindow, defaultMaxWindow))
	if rate := c.RateOf(host); rate > 0 {
		window = min(window, math.Ceil(rate*lookahead.Seconds()))
	}
	return max(int(window), 2*c.workers())
}

func (c *Config) maxActive() int64 { return int64(max(c.MaxActive, 1)) }

// Pool holds the limits that the lanes of a process share. It is safe for
// concurrent use.
type Pool struct {
	config  atomic.Pointer[Config]
	spool   *spool.Spool
	onFault func(error)

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	active      atomic.Int64 // lanes that have workers
	heldBytes   atomic.Int64
	lastRefusal atomic.Int64 // Unix nanoseconds
}

// NewPool returns a pool whose bodies go to bodies. A download that fails through
// a fault of this machine is dropped, and onFault is called on its goroutine.
func NewPool(config Config, bodies *spool.Spool, onFault func(error)) *Pool {
	p := &Pool{spool: bodies, onFault: onFault}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.config.Store(&config)
	return p
}

// Reconfigure applies to the downloads that start from now on.
func (p *Pool) Reconfigure(config Config) { p.config.Store(&config) }

// HasRoom reports whether an idle lane would accept work.
func (p *Pool) HasRoom() bool {
	return p.active.Load() < p.config.Load().maxActive() && !p.Saturated()
}

// Saturated reports whether downloads have stopped until results are released.
func (p *Pool) Saturated() bool { return p.heldBytes.Load() >= maxHeldBytes }

// Stop cancels all downloads and waits for them. Finished results can still be
// collected. It must not overlap a call of [Lane.Start].
func (p *Pool) Stop() {
	p.cancel()
	p.workers.Wait()
}

// admit takes one of the places for active lanes.
func (p *Pool) admit() bool {
	if p.active.Add(1) <= p.config.Load().maxActive() {
		return true
	}
	p.active.Add(-1)
	p.NoteWaiting()
	return false
}

// NoteWaiting says that a host is waiting for room, so that lanes take turns.
func (p *Pool) NoteWaiting() { p.lastRefusal.Store(time.Now().UnixNano()) }

// contended reports whether a lane was lately turned away.
func (p *Pool) contended(now time.Time) bool {
	return now.Sub(time.Unix(0, p.lastRefusal.Load())) < lookahead
}
