package hostpolicy

import "time"

const (
	// firstTrialPause outlasts a limit that counts the requests of the last second. It
	// doubles, so many times at most, while nothing is served after it.
	firstTrialPause, maxTrialDoublings = 1100 * time.Millisecond, 3
	// Each trial in vain is paid for with trialCost times its pause in which there is
	// none. An origin that has served may owe trialCredit of that.
	trialCost, trialCredit = 20, 160 * time.Second
	// One 403 is believed before a trial, and trialGap more if the last was in vain.
	trialGap = 2
	// maxRefusedRun 403s in a row that slowing down has not ended call for a new trial.
	// They are too few for a lockout.
	maxRefusedRun = lockoutRefusals - 2
	// After maxVainPauses, a Retry-After counts for nothing. Some caches put one on every error.
	maxVainPauses = 3
	// A longer pause than maxLonePause is obeyed only from the second 403 in a row.
	maxLonePause = time.Minute
)

// Meaning is what a 403 is taken for.
type Meaning int

const (
	// Forbidden means that the page is.
	Forbidden Meaning = iota
	// Refusal means what a 429 does.
	Refusal
	// Doubtful calls for a trial: leave the origin alone for [Suspicion.TrialPause],
	// repeat this request before any other, and tell [Suspicion.Tried].
	Doubtful
	// Unsettled means that the trials are not over. The URL is tried once more, later.
	Unsettled
)

// Denial is a 403.
type Denial struct {
	// Until is the end of the pause that it names, or zero.
	Until time.Time
	// Retry is set if it was not the URL's first attempt.
	Retry bool
	// MayTry is set if its request could be repeated as a trial. Otherwise it raises no doubt.
	MayTry bool
}

// Suspicion tells an origin that throttles with 403 from one whose pages are forbidden.
// No pattern of answers can, so it asks for trials, and keeps those that are in vain to
// a twentieth of the time. The zero Suspicion is that of an origin not yet heard from.
type Suspicion struct {
	// served is set by any other answer, and throttles by a trial that got one.
	served, throttles bool
	// denied is set if the last answer was a 403.
	denied bool
	// count is that of the 403s since the last trial, or in a row if it throttles.
	count, gap int
	doublings  int
	// paidAt is when the trials in vain have been paid for.
	paidAt time.Time

	// pausedUntil is the end of the last Retry-After, or zero if a page has been served since.
	pausedUntil time.Time
	// vainPauses counts those that served no page, or not their own, since a retry was served.
	vainPauses int
}

// Served notes an answer that is no 403. retry is set if it was not the URL's first attempt.
func (s *Suspicion) Served(now time.Time, retry bool) {
	s.served, s.denied = true, false
	if !now.Before(s.pausedUntil) {
		s.pausedUntil = time.Time{}
	}
	if retry {
		s.vainPauses = 0
	}
	if s.throttles {
		s.count = 0 // and it keeps the pause that worked
	} else {
		s.doublings = 0
	}
}

// Judge notes a 403.
func (s *Suspicion) Judge(now time.Time, d Denial) Meaning {
	lone := !s.denied && d.Until.Sub(now) > maxLonePause
	if s.denied = true; !d.Until.IsZero() && !lone && s.obeys(now, d) {
		return Refusal
	}
	if s.throttles && s.count < maxRefusedRun {
		s.count++
		return Refusal
	}
	if !d.MayTry || d.Retry && !s.throttles && s.doublings == 0 {
		return Forbidden
	}
	s.count++
	switch owed := s.paidAt.Sub(now); {
	case owed > 0 && (!s.served || owed > trialCredit):
		return Forbidden
	case s.count > s.gap+1:
		return Doubtful
	case s.doublings > 0 && !d.Retry:
		return Unsettled // nothing has been served since the last trial
	}
	return Forbidden
}

// obeys counts a pause once, however many requests that were under way report it.
func (s *Suspicion) obeys(now time.Time, d Denial) bool {
	switch {
	case now.Before(s.pausedUntil):
		return true
	case s.vainPauses == maxVainPauses:
		return false
	case d.Retry || !s.pausedUntil.IsZero():
		s.vainPauses++
	}
	s.pausedUntil = d.Until
	return true
}

// TrialPause is how long the next trial leaves the origin alone.
func (s *Suspicion) TrialPause() time.Duration { return firstTrialPause << s.doublings }

// Tried notes the end of a trial, and whether it got an answer other than 403. That
// answer is noted after it.
func (s *Suspicion) Tried(now time.Time, served bool) {
	if served {
		*s = Suspicion{served: true, throttles: true, doublings: s.doublings}
		return
	}
	if s.paidAt.Before(now) {
		s.paidAt = now
	}
	s.paidAt = s.paidAt.Add(trialCost * s.TrialPause())
	s.throttles, s.count, s.gap = false, 0, trialGap
	if s.served {
		s.doublings = min(s.doublings+1, maxTrialDoublings)
	}
}
