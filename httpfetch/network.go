package httpfetch

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// Our own network is suspected when this many origins fail with no answer from
// any in between. Failures that got no reply at all count for more than refusals.
const (
	suspectFailing = 5
	suspectSilent  = 2
	// suspectUnwitnessed silent ones are needed if too few origins ever answered.
	suspectUnwitnessed = 8
	minWitnesses       = 2
	maxWitnesses       = 6
)

const (
	probeTimeout = 3 * time.Second
	// An outage spends no attempts for this long. It then spends one for each
	// probe, so that a list whose hosts really are all dead still ends.
	witnessedGrace   = 30 * time.Minute
	unwitnessedGrace = 30 * time.Second
)

// network tells our own network's failure from that of the hosts, by dialling
// origins that have answered before: its witnesses.
type network struct {
	reaches func(context.Context, weburl.Target) bool
	// restored is called when an outage ends.
	restored func()
	interval time.Duration
	logger   *slog.Logger
	// judging has a token while a suspicion is being checked.
	judging chan struct{}

	outage atomic.Pointer[outage]

	mu        sync.Mutex
	witnesses []weburl.Target
	// failing has the origins that failed since the last answer; true if silently.
	failing      map[string]bool
	trustedUntil time.Time
}

type outage struct {
	graceEnds time.Time
	over      chan struct{}
	// prober has a token while one download probes for all.
	prober chan struct{}
}

func newNetwork(config Config, d *dialer, restored func()) *network {
	return &network{
		reaches: d.reaches, restored: restored, interval: 2 * config.RetryWait, logger: config.Logger,
		judging: make(chan struct{}, 1), failing: map[string]bool{},
	}
}

// answered notes an origin that was reached directly.
func (n *network) answered(to weburl.Target) {
	n.mu.Lock()
	clear(n.failing)
	if !slices.ContainsFunc(n.witnesses, func(w weburl.Target) bool { return w.Host == to.Host }) {
		n.witnesses = append(slices.Delete(n.witnesses, 0, max(len(n.witnesses)-maxWitnesses+1, 0)), to)
	}
	n.mu.Unlock()
	n.end()
}

// failed notes an origin that could not be reached, and reports whether the
// failure is ours.
func (n *network) failed(ctx context.Context, to weburl.Target, silently bool) bool {
	select {
	case n.judging <- struct{}{}:
		defer func() { <-n.judging }()
	case <-ctx.Done():
		return false
	}
	if o := n.outage.Load(); o != nil {
		return time.Now().Before(o.graceEnds)
	}
	grace, suspected := n.suspect(to, silently)
	if !suspected || n.probe(ctx) || ctx.Err() != nil {
		return false
	}
	n.logger.Warn("nearly every host fails, so the network of this machine may be down: pausing until a probe gets through")
	n.outage.Store(&outage{graceEnds: time.Now().Add(grace), over: make(chan struct{}), prober: make(chan struct{}, 1)})
	return true
}

func (n *network) suspect(to weburl.Target, silently bool) (grace time.Duration, suspected bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.failing) >= 4*suspectUnwitnessed {
		clear(n.failing)
	}
	n.failing[to.Origin()] = silently
	silent := 0
	for _, silently := range n.failing {
		if silently {
			silent++
		}
	}
	switch {
	case time.Now().Before(n.trustedUntil):
		return 0, false
	case len(n.witnesses) >= minWitnesses:
		return witnessedGrace, len(n.failing) >= suspectFailing || silent >= suspectSilent
	default:
		return unwitnessedGrace, silent >= suspectUnwitnessed && 2*silent > len(n.failing)
	}
}

// probe reports whether any witness can be reached.
func (n *network) probe(ctx context.Context) bool {
	n.mu.Lock()
	witnesses := slices.Clone(n.witnesses)
	n.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// The newest usually settles it, and the others are then spared a connection.
	var reached atomic.Bool
	var dialling sync.WaitGroup
	for i, witness := range witnesses {
		dialling.Go(func() {
			if sleep(ctx, time.Duration(len(witnesses)-1-i)*n.interval/10) == nil && n.reaches(ctx, witness) {
				reached.Store(true)
				cancel()
			}
		})
	}
	dialling.Wait()
	if reached.Load() {
		n.mu.Lock()
		defer n.mu.Unlock()
		clear(n.failing)
		n.trustedUntil = time.Now().Add(n.interval)
	}
	return reached.Load()
}

// await holds a request back during an outage. One at a time is let through after
// a failed probe, in case it is only the witnesses that have died.
func (n *network) await(ctx context.Context) error {
	o := n.outage.Load()
	if o == nil {
		return nil
	}
	select {
	case <-o.over:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case o.prober <- struct{}{}:
		defer func() { <-o.prober }()
	}
	if !isClosed(o.over) && sleep(ctx, n.interval) == nil && n.probe(ctx) {
		n.end()
	}
	return ctx.Err()
}

func (n *network) end() {
	if o := n.outage.Load(); o != nil && n.outage.CompareAndSwap(o, nil) {
		n.restored()
		n.logger.Warn("the network is back: going on")
		close(o.over)
	}
}
