package hostpolicy

import (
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
	// addressRecovery is what a good round leaves of a slowdown.
	addressRecovery = 0.98
)

// AddressSlowdown is the pace of an address whose limit is shared by its host names.
// The zero AddressSlowdown asks for nothing.
type AddressSlowdown struct {
	interval time.Duration
	lastSent time.Time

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
// request in usual.
func (a *AddressSlowdown) Answered(now time.Time, name string, refusal bool, usual time.Duration) {
	if a.answers++; a.answers == 1 {
		a.roundBegan = now
	}
	if refusal {
		if a.refused++; len(a.names) < refusingNames && !slices.Contains(a.names, name) {
			a.names = append(a.names, name)
		}
	}
	lasted := now.Sub(a.roundBegan)
	if lasted < roundTime || a.answers < roundAnswers {
		return
	}
	if len(a.names) == refusingNames && a.refused*refusalShare >= a.answers {
		// It aims at the pace at which the address did serve.
		current := min(max(a.interval, usual, firstAddressSlowdown), maxAddressSlowdown)
		served := lasted / time.Duration(max(a.answers-a.refused, 1))
		a.interval = min(max(served, current*5/4), current*2, maxAddressSlowdown)
	} else if a.interval = time.Duration(float64(a.interval) * addressRecovery); a.interval < minSlowdown {
		a.interval = 0
	}
	a.answers, a.refused, a.names = 0, 0, nil
}
