package pace

import (
	"net/netip"
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
)

// server is a host or an address that is in use. The pacer's mutex guards it.
//
// A request passes two gates at the same rate. The first lets it look for a
// connection. The second lets it leave once it has one, so that a slow
// handshake can neither bunch requests at the server nor hold up the next dial.
type server struct {
	// A host has a name, and an address an ip.
	name string
	ip   netip.Addr

	begin, send gate
	// active counts the slots that are held, up to limit.
	active, limit int
	// users counts the permits and visitors that refer to it.
	users int
	// used is set once a request has been admitted.
	used bool
	// alarm is zero unless the server has a place among the alarms.
	alarm time.Time
	place int

	// Most servers have neither slowdown.
	hostSlowdown    *hostpolicy.Slowdown
	addressSlowdown *hostpolicy.AddressSlowdown

	overflow
}

type gate struct {
	spacing
	waiting queue
}

func (s *server) setLimits(now time.Time, limits *Limits) {
	rate := limits.AddressRate
	s.limit = limits.AddressConcurrency
	if !s.ip.IsValid() {
		rate, s.limit = limits.rateOf(s.name), limits.HostConcurrency
	}
	s.begin.setRate(now, rate)
	s.send.setRate(now, rate)
}

// delay is how long after now a gate's rate lets the next request through.
func (s *server) delay(g *gate, now time.Time) time.Duration {
	switch delay := g.delay(now); {
	case s.hostSlowdown != nil:
		return max(delay, s.hostSlowdown.Delay(now))
	case s.addressSlowdown != nil:
		return max(delay, s.addressSlowdown.Delay(now))
	default:
		return delay
	}
}

func (s *server) full(g *gate) bool { return g == &s.begin && s.active >= s.limit }

// opens reports whether a gate lets a request through now. One that has not yet
// waited goes behind those that have.
func (s *server) opens(g *gate, now time.Time, waited bool) bool {
	return (waited || g.waiting.len() == 0) && !s.full(g) && s.delay(g, now) == 0
}

func (s *server) admit(now time.Time) {
	s.begin.take(now)
	s.active++
	s.used = true
}

func (s *server) sent(now time.Time) {
	switch s.send.take(now); {
	case s.hostSlowdown != nil:
		s.hostSlowdown.Sent(now)
	case s.addressSlowdown != nil:
		s.addressSlowdown.Sent(now)
	}
}

// cooldown is how long a server without users must still be remembered.
func (s *server) cooldown(now time.Time) time.Duration {
	return max(s.begin.delay(now), s.send.delay(now), s.booked.Sub(now))
}
