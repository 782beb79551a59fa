package lookup

import (
	"time"

	"golang.org/x/time/rate"
)

const (
	// The name server is judged once a round.
	round = time.Second
	// It is overloaded if this many of a round's answers, and one in recoveredShare,
	// were for names that had just failed.
	minRecovered, recoveredShare = 5, 8
	// minFailures in a round, with fewer answers, are suspicious.
	minFailures = 20

	// The rate is in names a second. Above maxRate it is unlimited again.
	minRate, maxRate = 10, 20_000
	// It grows by slowGrowth in a round, and by fastGrowth after calmRounds good ones.
	slowGrowth, fastGrowth, calmRounds = 1.1, 1.5, 8
)

// throttle finds the rate that a name server bears. Failures alone prove nothing, as
// every real list has dead names. A name that fails and is then answered does.
// The zero throttle is unlimited.
type throttle struct {
	limiter *rate.Limiter
	// cutAt is when the rate was last lowered. Earlier failures are no news.
	cutAt time.Time
	// peak is the highest rate of answers while there was no limit.
	peak float64
	calm int

	roundBegan                   time.Time
	answers, recovered, failures int
	// held is set if the limit kept a look-up waiting in this round.
	held, suspected bool
}

func (t *throttle) limited() bool { return t.limiter != nil }

// justCut reports whether an overload has been found within the last rounds.
func (t *throttle) justCut(now time.Time) bool { return now.Sub(t.cutAt) < 3*round }

// take lets a look-up begin, or returns how long it must wait.
func (t *throttle) take(now time.Time) time.Duration {
	if t.limiter == nil || t.limiter.AllowN(now, 1) {
		return 0
	}
	t.held = true
	return max(time.Duration((1-t.limiter.TokensAt(now))/float64(t.limiter.Limit())*float64(time.Second)), time.Millisecond)
}

// answered notes an answer for a name that last failed at that time, or never.
func (t *throttle) answered(now, failedAt time.Time) {
	t.endRound(now)
	t.answers++
	if failedAt.After(t.cutAt) {
		t.recovered++
	}
}

func (t *throttle) failed(now time.Time) {
	t.endRound(now)
	t.failures++
}

// suspect reports, once a round at most, that most look-ups fail.
func (t *throttle) suspect() bool {
	suspects := !t.suspected && t.failures >= minFailures && t.answers < t.failures
	t.suspected = t.suspected || suspects
	return suspects
}

// overloaded lowers the rate, unless that has been done since the suspicion arose.
func (t *throttle) overloaded(now, suspectedAt time.Time) {
	if suspectedAt.After(t.cutAt) {
		t.peak = max(t.peak, float64(t.answers))
		t.cut(now, 0)
	}
}

func (t *throttle) endRound(now time.Time) {
	lasted := now.Sub(t.roundBegan)
	if lasted < round {
		return
	}
	borne := float64(t.answers) / min(lasted, 2*round).Seconds()
	switch t.peak = max(t.peak, borne); {
	case t.recovered >= minRecovered && t.recovered*recoveredShare >= t.answers:
		t.cut(now, borne)
	case t.held && t.answers > t.failures:
		growth := slowGrowth
		if t.calm++; t.calm > calmRounds {
			growth = fastGrowth
		}
		t.setRate(now, growth*float64(t.limiter.Limit()))
	}
	t.roundBegan, t.answers, t.recovered, t.failures, t.held, t.suspected = now, 0, 0, 0, false, false
}

// cut goes a little under what the name server has borne, and down by at most half.
func (t *throttle) cut(now time.Time, borne float64) {
	current := t.peak
	if t.limited() {
		current = float64(t.limiter.Limit())
	}
	t.setRate(now, max(0.9*min(borne, current), current/2, minRate))
	t.cutAt, t.calm, t.recovered = now, 0, 0
}

func (t *throttle) setRate(now time.Time, perSecond float64) {
	t.limiter = nil
	if perSecond <= maxRate {
		// The burst makes up for late timers.
		burst := int(perSecond/50) + 1
		t.limiter = rate.NewLimiter(rate.Limit(perSecond), burst)
		t.limiter.AllowN(now, burst) // a new limiter starts full
	}
}
