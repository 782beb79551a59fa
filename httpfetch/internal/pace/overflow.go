package pace

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/urlflow/urlflow/core"
)

const (
	// A server's room holds about roomTime of its work, and at most maxRoom URLs
	// beside those in flight. That outlasts a step of Flow's clock, which is as often
	// as booked URLs come back there.
	roomTime, maxRoom = 6 * time.Second, 4096
	// maxBooking bounds how long a rate that has been raised goes unused.
	maxBooking = time.Hour

	// These bound the estimate of a request's duration. One that is too short only
	// costs visits in vain; one that is too long would leave the server idle.
	firstDuration, maxDuration = 10 * time.Millisecond, 100 * time.Millisecond
	minInterval, maxInterval   = 400 * time.Microsecond, 10 * time.Second
)

// overflow deals with a server that very many URLs want, such as a CDN or the address
// of a shared host. A few wait in memory. Each other one is booked a time at which to
// come back. Bookings are spaced at twice the server's rate, so that it never lacks
// work, and a URL that finds the room still full is simply booked again.
type overflow struct {
	// visitors counts the URLs of other hosts that are in the room.
	visitors int
	// booked is the latest booking, and closedUntil the end of a pause or an outage
	// that bookings were made behind.
	booked, closedUntil time.Time
	// duration is a moving mean of how long a request holds its slot.
	duration time.Duration
}

func (o *overflow) noteDuration(d time.Duration) {
	o.duration += (min(d, maxDuration) - o.duration) / 4
}

// interval is about the time between the server's requests.
func (s *server) interval() time.Duration {
	bySlots := cmp.Or(s.duration, firstDuration) / time.Duration(s.limit)
	return min(max(s.send.interval(), bySlots, minInterval), maxInterval)
}

// room is how many URLs may wait in memory.
func (s *server) room() int { return min(int(roomTime/s.interval())+1, maxRoom) }

// book returns a time to come back, from notBefore up to latest, unless that is zero.
func (s *server) book(now, notBefore, latest time.Time) time.Time {
	if halfRoom := now.Add(time.Duration(s.room()) * s.interval() / 2); halfRoom.After(notBefore) {
		notBefore = halfRoom
	}
	if notBefore.After(s.booked) {
		s.booked = notBefore
	}
	switch next := s.booked.Add(s.interval() / 2); {
	case !latest.IsZero() && next.After(latest):
		return latest
	case s.booked.Sub(now) > maxBooking:
		return now.Add(maxBooking/2 + rand.N(maxBooking/2))
	default:
		s.booked = next
		return next
	}
}

// Visit lets a URL of another host wait for this one in memory, or fails with a
// [HeldError] that ends by latest, if that is set. Unless it fails, a call of leave
// must follow.
func (p *Pacer) Visit(host string, latest time.Time) (leave func(), err error) {
	now := p.lock()
	defer p.unlock()
	s := p.host(host, now)
	if s.visitors-s.room() >= s.limit {
		return nil, &HeldError{Host: s.name, Until: s.book(now, now, latest), Cause: core.Busy}
	}
	s.visitors++
	s.users++
	return func() {
		now := p.lock()
		defer p.unlock()
		s.visitors--
		s.users--
		p.review(s, now)
	}, nil
}

// Book returns when a URL of another host should come back to one that takes no
// request before notBefore. Many such URLs then do not come all at once, unless at latest.
func (p *Pacer) Book(host string, notBefore, latest time.Time) time.Time {
	now := p.lock()
	defer p.unlock()
	s := p.host(host, now)
	defer p.review(s, now)
	s.closedUntil = notBefore
	if s.booked.Before(notBefore) {
		s.booked = notBefore // the first comes on time
		return notBefore
	}
	return s.book(now, notBefore, latest)
}

// Backlog is about how long the URLs that are booked for a host will take.
func (p *Pacer) Backlog(host string) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.hosts[host]; s != nil {
		return s.backlog(time.Now())
	}
	return 0
}

// backlog leaves out the time for which the server is closed.
func (s *server) backlog(now time.Time) time.Duration {
	return 2 * max(min(s.booked.Sub(now), s.booked.Sub(s.closedUntil)), 0)
}

// Busiest returns the host or the address whose booked URLs will take longest, and how long.
func (p *Pacer) Busiest() (name string, needs time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	p.eachServer(func(s *server) {
		if !s.booked.After(now) {
			return
		}
		if own := max(s.closedUntil.Sub(now), 0) + s.backlog(now); own > needs {
			name, needs = s.name, own
			if s.ip.IsValid() {
				name = s.ip.String()
			}
		}
	})
	return name, needs
}
