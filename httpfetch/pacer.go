package httpfetch

import (
	"context"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/pace"
)

// Limits says how hard hosts may be pressed. A field that is not positive sets
// no limit.
type Limits struct {
	// Rate is the number of requests a second to one host, evenly spaced.
	Rate float64
	// HostRates overrides Rate for the hosts that it names, spelled as [Host] returns them.
	HostRates map[string]float64
	// HostConcurrency is the number of requests in flight to one host, and
	// Concurrency the number in all.
	HostConcurrency, Concurrency int
	// AddressRate and AddressConcurrency hold for one IP address, over all its host
	// names. They are never stricter than Rate and HostConcurrency, and leave out a
	// host that HostRates allows more. With either, refusals from several names slow
	// their address. They do not hold behind a proxy, nor for [Pacer.Acquire].
	AddressRate        float64
	AddressConcurrency int
	// MaxStalled requests that only wait for a silent server do not count against
	// Concurrency. If it is not positive, all do.
	MaxStalled int
	// BytesPerSecond is how fast the bodies of all downloads are read together, as they
	// are sent. It does not hold for [Pacer.Acquire].
	BytesPerSecond int64
}

// Pacer makes requests wait for their turn: in order for each host, with hosts
// taking turns when slots are short. It also keeps what hosts have asked of the
// fetchers that share it: pauses, and slower rates. Its memory is bounded. It is
// safe for concurrent use, and needs no closing.
type Pacer struct{ pace *pace.Pacer }

// NewPacer returns a pacer that keeps to the limits.
func NewPacer(limits Limits) *Pacer { return &Pacer{pace.New(pace.Limits(limits))} }

// SetLimits changes the limits, for requests that are already waiting too.
// Requests in flight run on.
func (p *Pacer) SetLimits(limits Limits) { p.pace.SetLimits(pace.Limits(limits)) }

// Acquire waits until a request may be sent to the host, which is as [Host]
// returns it. Send the request at once, and call release when it is over;
// further calls do nothing. The only error is that of ctx.
func (p *Pacer) Acquire(ctx context.Context, host string) (release func(), err error) {
	return p.pace.Acquire(ctx, host)
}

// Rate is the requests a second that the host is allowed now, or 0 for any number.
// It is below the limits' if the host has asked for that, or keeps refusing.
func (p *Pacer) Rate(host string) float64 { return p.pace.Rate(host) }

// Crowded reports whether requests are waiting for nothing but Concurrency, so that
// starting more downloads would gain nothing.
func (p *Pacer) Crowded() bool { return p.pace.Crowded() }

// Busiest returns the redirect's target or the address for which deferred URLs have
// the longest to wait, and about how long. That is zero if none waits.
func (p *Pacer) Busiest() (name string, wait time.Duration) { return p.pace.Busiest() }
