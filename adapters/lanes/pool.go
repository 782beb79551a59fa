// Package lanes runs downloads in the background, in one lane for each host.
// A [Lane] is the core's Downloads port, for either runtime.
//
// Lanes limit memory, not requests: that is the fetcher's job. A lane starts its
// host's next URL whenever the last one is no longer waiting for that host.
package lanes

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/results"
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
	// Fetcher is given a [core.Queue] with each request.
	Fetcher core.Fetcher
	// Rate returns a host's requests a second, or zero for unlimited. Nil is unlimited too.
	Rate func(host string) float64
	// A lane accepts at least MinWindow entries. It accepts MaxWindow, or 1000 if
	// that is zero, when its rate is high or unlimited.
	MinWindow, MaxWindow int
	// MaxActive is how many lanes download at a time. Up to MaxStalled more may be
	// waiting for something, unless Crowded, if set, says that this is the fetcher.
	MaxActive, MaxStalled int
	Crowded               func() bool
	// MaxBody is the size cap in bytes, or zero for none.
	MaxBody  int64
	MaxPause time.Duration
	// Accept, if set, judges each body by its first bytes. Its error wraps [core.ErrRejected].
	Accept func(start []byte, contentType string) error
	// ChecksumColumn, if set, has each body's checksum. One that differs is fetched again
	// until its URL has had Retries further attempts.
	ChecksumColumn string
	Retries        int
	// HeadersOnly keeps no body, and asks the fetcher to read none.
	HeadersOnly bool
	// Earlier, if set, returns an earlier run's body for a URL as given, or nil. It is
	// called from many goroutines, and an error is a fault of this machine.
	Earlier func(url string) (*results.Earlier, error)
	// Prepare, if set, says that downloads are archived. Only then do results keep their
	// Exchange and Redirect, and an error answer its body. It is given each body on its
	// download's goroutine, for work that would hold up a commit. An error is a fault of
	// this machine.
	Prepare func(context.Context, Finished) error
}

// RateOf is a host's requests a second, or zero for unlimited.
func (c *Config) RateOf(host string) float64 {
	if c.Rate == nil {
		return 0
	}
	return c.Rate(host)
}

func (c *Config) window(rate, pace float64) int {
	window := float64(cmp.Or(c.MaxWindow, defaultMaxWindow))
	if rate > 0 {
		window = min(window, math.Ceil(max(rate, pace)*lookahead.Seconds()))
	}
	return max(int(window), c.MinWindow)
}

// Pool holds the limits that the lanes of a process share. It is safe for
// concurrent use.
type Pool struct {
	config  atomic.Pointer[Config]
	spool   *spool.Spool
	onFault func(error)

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	heldBytes, heldResults atomic.Int64
	places
}

// NewPool returns a pool whose bodies go to bodies. A download that fails through
// a fault of this machine is dropped, and onFault is called on its goroutine.
func NewPool(config Config, bodies *spool.Spool, onFault func(error)) *Pool {
	p := &Pool{spool: bodies, onFault: onFault}
	p.urgent = map[*Lane]float64{}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.config.Store(&config)
	return p
}

// Reconfigure applies to the downloads that start from now on.
func (p *Pool) Reconfigure(config Config) { p.config.Store(&config) }

// Saturated reports whether no download starts until results are released. That is
// so sooner if bodies wait for the memory that results hold.
func (p *Pool) Saturated() bool {
	held := p.heldBytes.Load()
	return held >= maxHeldBytes || p.spool.CrowdedBy(held)
}

// Held is the number of results that are not released.
func (p *Pool) Held() int { return int(p.heldResults.Load()) }

// Stop cancels all downloads and waits for them. Finished results can still be
// collected. It must not overlap a call of the core on a lane's ports.
func (p *Pool) Stop() {
	p.cancel()
	p.workers.Wait()
}
