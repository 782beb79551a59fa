package hostpolicy

import "time"

const (
	// enoughFailures in a row are no longer put down to the pages that met them.
	enoughFailures = 8
	// givenUpFor is how long an origin that was given up is left untried. After
	// forgetAfter without a failure, it is waited for anew.
	givenUpFor, forgetAfter = time.Minute, 10 * time.Minute
	// maxProbeWait is the longest time between probes, and maxPageProbeWait that
	// while each tries another page.
	maxProbeWait, maxPageProbeWait = time.Minute, 5 * time.Second
)

// Action is what to do with a request.
type Action int

const (
	// Go sends it.
	Go Action = iota
	// Probe sends it to find out whether the origin is back. Others had better wait for that.
	Probe
	// Wait keeps it until the next probe of an origin that is down.
	Wait
	// Rest keeps it from an origin that answers, but only with errors. That is never given up.
	Rest
	// GiveUp ends its URL untried.
	GiveUp
)

// Verdict is an action, and for [Wait] and [Rest] its end.
type Verdict struct {
	Action Action
	Until  time.Time
}

// Failure is a request that got no answer.
type Failure struct {
	Began time.Time
	// Lasting is set if another attempt would only repeat it, as with a bad certificate.
	Lasting bool
	// MayBePages is set if the origin took the request, and it was the URL's first.
	// Another page may then fare better.
	MayBePages bool
}

// Breaker keeps requests from an origin that is in trouble. The zero Breaker is that
// of a healthy one.
type Breaker struct {
	answered time.Time

	// failures and lasting count the two kinds since the last answer.
	failures, lasting int
	// since is when the first of them began, and latest when the last one ended.
	since, latest, deadline time.Time
	open, givenUp           bool

	// errors counts the server errors in a row, which began at errorsSince.
	errors      int
	errorsSince time.Time

	// next is when a request may be sent again.
	next time.Time
}

// Restore returns the breaker of an origin that an earlier process found down since then.
func Restore(since time.Time) Breaker {
	return Breaker{failures: enoughFailures / 2, since: since, open: true}
}

// Check gives the verdict on a request.
func (b *Breaker) Check(now time.Time) Verdict {
	switch due := !now.Before(b.next); {
	case b.givenUp && !due:
		return Verdict{Action: GiveUp}
	case !b.open && !b.givenUp && due:
		return Verdict{Action: Go}
	case due:
		return Verdict{Action: Probe}
	case b.open:
		return Verdict{Wait, b.next}
	}
	return Verdict{Rest, b.next}
}

// Outage returns when the origin's present failures began, and when patience ends.
func (b *Breaker) Outage() (since, deadline time.Time) { return b.since, b.deadline }

// LastAnswer is zero if the breaker has seen none.
func (b *Breaker) LastAnswer() time.Time { return b.answered }

// Answered notes an answer that is no server error.
func (b *Breaker) Answered(now time.Time) { *b = Breaker{answered: now} }

// Erred notes a transient 5xx. A run of them on untried URLs looks like a gateway
// whose server is away. For a minute, requests are then spaced like probes, so that
// the URLs do not spend their attempts on it.
func (b *Breaker) Erred(now time.Time, untried bool, t Terms) {
	*b = Breaker{answered: now, errors: b.errors, errorsSince: b.errorsSince}
	if untried {
		if b.errors++; b.errors == 1 {
			b.errorsSince = now
		}
	}
	if lasted := now.Sub(b.errorsSince); b.errors >= enoughFailures && lasted < min(t.Patience, leastPatience) {
		b.next = now.Add(probeWait(lasted, true, t))
	}
}

// Failed notes a failure that may be the origin's.
func (b *Breaker) Failed(now time.Time, f Failure, t Terms) {
	if b.givenUp && now.Sub(b.latest) > forgetAfter {
		*b = Breaker{answered: b.answered}
	}
	if b.since.IsZero() {
		b.since = f.Began
		if b.answered.After(f.Began) {
			b.since = b.answered
		}
	}
	b.latest, b.deadline = now, b.since.Add(t.Patience)
	lasted := now.Sub(b.since)
	if f.Lasting {
		b.lasting++
		b.givenUp = b.givenUp || b.lasting >= enoughFailures
	} else {
		b.failures++
		b.open = b.failures >= t.opensAfter
		b.givenUp = lasted >= t.Patience && (b.failures >= enoughFailures || b.failures >= 2 && lasted >= t.slowLimit)
	}
	switch {
	case b.givenUp:
		b.next = now.Add(givenUpFor)
	case b.open && !f.Lasting:
		// The last probe is made at the deadline.
		b.next = now.Add(max(min(probeWait(lasted, f.MayBePages, t), t.Patience-lasted), t.firstWait))
	}
}

// probeWait grows with the time that the trouble has lasted: slowly while each probe
// tries another page, and otherwise by doubling at first.
func probeWait(lasted time.Duration, mayBePages bool, t Terms) time.Duration {
	const doublingEnds = 10 * time.Second
	if mayBePages {
		return max(min(lasted/4, maxPageProbeWait), t.firstWait)
	}
	return max(min(lasted, doublingEnds), min(lasted/4, maxProbeWait), t.firstWait)
}
