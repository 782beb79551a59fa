// Package uplink tells a failure of this machine's own network from that of the
// hosts, by dialling origins that have answered before.
package uplink

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/wait"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// Our own network is suspected when this many origins fail with no answer from
// any in between. Failures that got no reply at all count for more than refusals.
const (
	suspectFailing = 5
	suspectSilent  = 2
	// suspectAtStart silent ones are needed if too few origins ever answered.
	suspectAtStart = 8
	minKnown       = 2
	maxKnown       = 6
)

const (
	// For so long after an answer, others tell nothing new and are spared the mutex.
	calm         = 10 * time.Millisecond
	probeTimeout = 3 * time.Second
	// An outage spends no attempts for this long. It then spends one for each
	// probe, so that a list whose hosts really are all dead still ends.
	usualGrace   = 30 * time.Minute
	graceAtStart = 30 * time.Second
)

// Monitor is safe for concurrent use.
type Monitor struct {
	reaches func(context.Context, weburl.Target) bool
	// restored is called when an outage ends.
	restored func()
	interval time.Duration
	logger   *slog.Logger
	// judging has a token while a suspicion is being checked.
	judging chan struct{}

	outage atomic.Pointer[outage]
	// calmUntil is nil after a failure, and while too few origins are known.
	calmUntil atomic.Pointer[time.Time]

	mu sync.Mutex
	// known has the origins that answered last.
	known []weburl.Target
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

// New returns a monitor that probes with reaches, at that interval during an outage,
// and calls restored at its end.
func New(reaches func(context.Context, weburl.Target) bool, interval time.Duration, logger *slog.Logger, restored func()) *Monitor {
	return &Monitor{
		reaches: reaches, restored: restored, interval: interval, logger: logger,
		judging: make(chan struct{}, 1), failing: map[string]bool{},
	}
}

// Answered notes an origin that was reached directly, by a request of that time.
func (m *Monitor) Answered(to weburl.Target, at time.Time) {
	if until := m.calmUntil.Load(); until == nil || at.After(*until) {
		m.learn(to, at)
	}
	m.end()
}

func (m *Monitor) learn(to weburl.Target, at time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.failing)
	if !slices.ContainsFunc(m.known, func(w weburl.Target) bool { return w.Host == to.Host }) {
		m.known = append(slices.Delete(m.known, 0, max(len(m.known)-maxKnown+1, 0)), to)
	}
	if len(m.known) == maxKnown {
		m.calmUntil.Store(new(at.Add(calm)))
	}
}

// Failed notes an origin that could not be reached, and reports whether the
// failure is ours.
func (m *Monitor) Failed(ctx context.Context, to weburl.Target, silently bool) bool {
	select {
	case m.judging <- struct{}{}:
		defer func() { <-m.judging }()
	case <-ctx.Done():
		return false
	}
	if o := m.outage.Load(); o != nil {
		return time.Now().Before(o.graceEnds)
	}
	grace, suspected := m.suspect(to, silently)
	if !suspected || m.probe(ctx) || ctx.Err() != nil {
		return false
	}
	m.logger.Warn("nearly every host fails, so the network of this machine may be down: pausing until a probe gets through")
	m.outage.Store(&outage{graceEnds: time.Now().Add(grace), over: make(chan struct{}), prober: make(chan struct{}, 1)})
	return true
}

func (m *Monitor) suspect(to weburl.Target, silently bool) (grace time.Duration, suspected bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.failing) >= 4*suspectAtStart {
		clear(m.failing)
	}
	m.failing[to.Origin()] = silently
	m.calmUntil.Store(nil)
	silent := 0
	for _, silently := range m.failing {
		if silently {
			silent++
		}
	}
	switch {
	case time.Now().Before(m.trustedUntil):
		return 0, false
	case len(m.known) >= minKnown:
		return usualGrace, len(m.failing) >= suspectFailing || silent >= suspectSilent
	default:
		return graceAtStart, silent >= suspectAtStart && 2*silent > len(m.failing)
	}
}

// probe reports whether any known origin can be reached.
func (m *Monitor) probe(ctx context.Context) bool {
	m.mu.Lock()
	known := slices.Clone(m.known)
	m.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// The newest usually settles it, and the others are then spared a connection.
	var reached atomic.Bool
	var dialling sync.WaitGroup
	for i, origin := range known {
		dialling.Go(func() {
			if wait.For(ctx, time.Duration(len(known)-1-i)*m.interval/10) == nil && m.reaches(ctx, origin) {
				reached.Store(true)
				cancel()
			}
		})
	}
	dialling.Wait()
	if reached.Load() {
		m.mu.Lock()
		defer m.mu.Unlock()
		clear(m.failing)
		m.trustedUntil = time.Now().Add(m.interval)
	}
	return reached.Load()
}

// Await holds a request back during an outage. One at a time is let through after
// a failed probe, in case it is only the known origins that have died.
func (m *Monitor) Await(ctx context.Context) error {
	o := m.outage.Load()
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
	if !wait.IsClosed(o.over) && wait.For(ctx, m.interval) == nil && m.probe(ctx) {
		m.end()
	}
	return ctx.Err()
}

func (m *Monitor) end() {
	if o := m.outage.Load(); o != nil && m.outage.CompareAndSwap(o, nil) {
		m.restored()
		m.logger.Warn("the network is back: going on")
		close(o.over)
	}
}
