package hostpolicy

import (
	"math"
	"slices"
	"time"
)

const (
	// An address is judged in rounds of at least this time and this many answers.
	roundTime, roundAnswers = 500 * time.Millisecond, 5
	// It is slowed if this many of its names refused in a round, and at least one
	// answer in refusalShare was a refusal. A few names that always refuse are not enough.
	refusingNames, refusalShare = 3, 8

	firstAddressSlowdown, maxAddressSlowdown = 10 * time.Millisecond, time.Second
	// A slowdown fades as a bell curve of this width: it stays near the pace that
	// the address bore at first, and is gone soon after an outage.
	addressRecovery = 16 * time.Second
)

// AddressSlowdown is the pace of an address whose limit is shared by its host names.
// The zero AddressSlowdown asks for nothing.
type AddressSlowdown struct {
	interval time.Duration
	lastSent time.Time

	// cut is the interval that was last set, at cutAt.
	cut   time.Duration
	cutAt time.Time
	// limit is the longest interval that a minority of refusals can bring about. If
	// they go on at half the pace at which the address served, the pace is not their cause.
	limit time.Duration

	roundBegan       time.Time
	answers, refused int
	names            []string
}

// Interval is the least time between requests.
func (a *AddressSlowdown) Interval() time.Duration { return a.interval }

// Delay is how long after now the address may next be sent a request.
func (a *AddressSlowdown) Delay(now time.Time) time.Duration {
	return max(a.lastSent.Add(a.interval).Sub(now), 0)
}

// Sent notes a request.
func (a *AddressSlowdown) Sent(now time.Time) { a.lastSent = now }

// Answered notes an answer for a host name, at an address whose rate allows one
// request in usual. Of a name's refusals in a row, only the first should be noted.
func (a *AddressSlowdown) Answered(now time.Time, name string, refusal bool, usual time.Duration) {
	if a.answers++; a.answers == 1 {
		a.roundBegan = now
	}
	if refusal {
		a.refused++
		if len(a.names) < refusingNames && !slices.Contains(a.names, name) {
			a.names = append(a.names, name)
		}
	}
	lasted := now.Sub(a.roundBegan)
	if lasted < roundTime || a.answers < roundAnswers {
		return
	}
	if len(a.names) == refusingNames && a.refused*refusalShare >= a.answers {
		a.slowDown(now, lasted, usual)
	} else {
		a.recover(now, usual)
	}
	a.answers, a.refused, a.names = 0, 0, nil
}

// slowDown aims at the pace at which the address did serve in a round.
func (a *AddressSlowdown) slowDown(now time.Time, lasted, usual time.Duration) {
	current := min(max(a.interval, usual, firstAddressSlowdown), maxAddressSlowdown)
	served := lasted / time.Duration(max(a.answers-a.refused, 1))
	if a.interval == 0 || a.refused*2 > a.answers {
		a.limit = min(2*max(served, current), maxAddressSlowdown)
	}
	a.interval = min(max(served, current*5/4), current*2, a.limit)
	a.cut, a.cutAt = a.interval, now
}

func (a *AddressSlowdown) recover(now time.Time, usual time.Duration) {
	age := now.Sub(a.cutAt).Seconds() / addressRecovery.Seconds()
	a.interval = time.Duration(float64(a.cut) * math.Exp(-age*age))
	if a.interval < max(usual, minSlowdown) {
		a.interval, a.cut = 0, 0
	}
}
