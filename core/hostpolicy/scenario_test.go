package hostpolicy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
)

const firstWait = 500 * time.Millisecond

func start() time.Time { return time.Unix(1e9, 0) }

func patient(answered bool, backlog time.Duration) hostpolicy.Terms {
	return hostpolicy.Patient(answered, backlog, time.Hour, firstWait)
}

// failUntilGivenUp sends one request at a time as soon as the breaker allows. Each
// fails after a time. It returns the seconds at which they began, and when it ended.
func failUntilGivenUp(b *hostpolicy.Breaker, from time.Time, terms hostpolicy.Terms, takes time.Duration, f hostpolicy.Failure) (tries []string, end time.Duration) {
	for now := from; len(tries) < 1000; {
		switch verdict := b.Check(now); verdict.Action {
		case hostpolicy.GiveUp:
			return tries, now.Sub(start())
		case hostpolicy.Wait:
			now = verdict.Until
		default:
			tries = append(tries, fmt.Sprintf("%.3g", now.Sub(start()).Seconds()))
			f.Began, now = now, now.Add(takes)
			b.Failed(now, f, terms)
		}
	}
	return tries, -1
}

func TestHowLongAnOriginIsWaitedFor(t *testing.T) {
	for name, c := range map[string]struct {
		terms   hostpolicy.Terms
		takes   time.Duration
		failure hostpolicy.Failure
		// tries is how the list of them begins.
		tries string
		count int
		end   time.Duration
	}{
		"never answered, and refuses": {
			terms: patient(false, time.Hour), tries: "0 0.5 1 2 4 8 16 26 36 46 57.5 60", count: 12, end: time.Minute,
		},
		"never answered, and is silent": {
			terms: patient(false, time.Hour), takes: 30 * time.Second, tries: "0 40", count: 2, end: 70 * time.Second,
		},
		"never answered, and each page resets": {
			terms: patient(false, 0), failure: hostpolicy.Failure{MayBePages: true}, tries: "0 0.5 1 1.5 2 2.5 3.12", count: 24, end: time.Minute,
		},
		"answered, with a small backlog": {
			terms: patient(true, time.Second), tries: "0 0 0 0 0.5 1 2", count: 15, end: time.Minute,
		},
		"answered, with a long backlog": {
			terms: patient(true, 10*time.Minute), tries: "0 0 0 0 0.5", count: 27, end: 10 * time.Minute,
		},
		"answered, with a backlog over the limit": {
			terms: patient(true, 1000*time.Hour), count: 77, end: time.Hour,
		},
		"answered, and a few adjacent pages hang": {
			terms: patient(true, 0), takes: 30 * time.Second, failure: hostpolicy.Failure{MayBePages: true}, count: 8, end: 242 * time.Second,
		},
		"has a bad certificate": {
			terms: patient(true, time.Hour), failure: hostpolicy.Failure{Lasting: true}, count: 8, end: 0,
		},
		"is not to be waited for": {
			terms: hostpolicy.Patient(false, 0, 0, firstWait), count: 8, end: 7 * firstWait,
		},
		"is waited for in memory": {
			terms: hostpolicy.Brief(firstWait), tries: "0 0 0 0 0 0 0 0 0.5 1 2 3", count: 12, end: 3 * time.Second,
		},
	} {
		tries, end := failUntilGivenUp(new(hostpolicy.Breaker), start(), c.terms, c.takes, c.failure)
		if !strings.HasPrefix(strings.Join(tries, " "), c.tries) || len(tries) != c.count || end != c.end {
			t.Errorf("an origin that %s is given up after %s and %d tries, at %v", name, end, len(tries), tries)
		}
	}
}

func TestARestoredOutageKeepsItsDeadline(t *testing.T) {
	b := hostpolicy.Restore(start())
	if _, end := failUntilGivenUp(&b, start().Add(4*time.Minute), patient(true, 10*time.Minute), 0, hostpolicy.Failure{}); end != 10*time.Minute {
		t.Errorf("given up after %s", end)
	}
}

func TestAnOriginThatWasGivenUpIsProbedAndLaterWaitedForAnew(t *testing.T) {
	var b hostpolicy.Breaker
	terms := patient(false, 0)
	_, end := failUntilGivenUp(&b, start(), terms, 0, hostpolicy.Failure{})
	if tries, _ := failUntilGivenUp(&b, start().Add(end+time.Minute), terms, 0, hostpolicy.Failure{}); len(tries) != 1 {
		t.Errorf("a minute later it had the tries %v", tries)
	}
	if _, end := failUntilGivenUp(&b, start().Add(time.Hour), terms, 0, hostpolicy.Failure{}); end != time.Hour+time.Minute {
		t.Errorf("an hour later it was given up at %s", end)
	}
}

func TestARunOfServerErrorsRestsAnOriginForAMinuteAtMost(t *testing.T) {
	for untried, wantRest := range map[bool]time.Duration{true: time.Minute, false: 0} {
		var b hostpolicy.Breaker
		now := start()
		for range 100 {
			if verdict := b.Check(now); verdict.Action == hostpolicy.Rest {
				now = verdict.Until
			} else if verdict.Action != hostpolicy.Go {
				t.Fatalf("the verdict is %v", verdict)
			}
			b.Erred(now, untried, patient(true, time.Hour))
		}
		if rested := now.Sub(start()); rested < wantRest || rested > wantRest*11/10 {
			t.Errorf("errors of URLs that are untried (%t) rested it for %s", untried, rested)
		}
	}
}

func TestRefusalsSlowAHostAndSuccessesSpeedItUp(t *testing.T) {
	var s hostpolicy.Slowdown
	var got []string
	for _, event := range "xxx.r.xxxxxxxx." {
		if event == '.' {
			s.Served()
		} else {
			s.Refused(0, event == 'r')
		}
		got = append(got, s.Interval().Round(time.Millisecond).String())
	}
	const want = "100ms 150ms 225ms 203ms 203ms 182ms 273ms 410ms 615ms 923ms 1.384s 2s 2s 3s 1.8s"
	if strings.Join(got, " ") != want {
		t.Errorf("the intervals are %v", got)
	}
}

// shareRefused plays two minutes of an address that is allowed 50 requests a second.
func shareRefused(refuses func(name, recent int, age time.Duration) bool) (share, rate float64) {
	const usual = 20 * time.Millisecond
	var (
		a        hostpolicy.AddressSlowdown
		served   []time.Time
		requests float64
	)
	for now := start(); now.Sub(start()) < 2*time.Minute; now = now.Add(max(usual, a.Delay(now))) {
		for len(served) > 0 && now.Sub(served[0]) >= time.Second {
			served = served[1:]
		}
		requests++
		name := int(requests) % 100
		refusal := refuses(name, len(served), now.Sub(start()))
		a.Sent(now)
		if refusal {
			share++
		} else {
			served = append(served, now)
		}
		a.Answered(now, fmt.Sprint(name), refusal, usual)
	}
	return share / requests, requests / 120
}

func TestAnAddressIsSlowedByManyNamesOnly(t *testing.T) {
	if share, rate := shareRefused(func(_, recent int, _ time.Duration) bool { return recent >= 25 }); share > 0.06 || rate < 17 {
		t.Errorf("an address that bears 25 a second got %.1f, and refused %.3f of them", rate, share)
	}
	if _, rate := shareRefused(func(name, _ int, _ time.Duration) bool { return name%20 == 0 }); rate != 50 {
		t.Errorf("a few names that always refuse slowed their address to %.1f", rate)
	}
}

func TestAnAddressIsNotKeptSlowByRefusalsThatThePaceDidNotCause(t *testing.T) {
	if _, rate := shareRefused(func(_, _ int, age time.Duration) bool { return age < 8*time.Second }); rate < 30 {
		t.Errorf("an address that refused all for 8 s got %.1f a second over two minutes", rate)
	}
	if _, rate := shareRefused(func(name, _ int, _ time.Duration) bool { return name%3 == 0 }); rate < 15 {
		t.Errorf("an address that refuses a third at any pace got %.1f a second", rate)
	}
}

func TestBackoff(t *testing.T) {
	for attempts, want := range map[int]time.Duration{0: firstWait, 1: firstWait, 2: time.Second, 4: 4 * time.Second, 100: 30 * time.Second} {
		if least, most := hostpolicy.Backoff(firstWait, attempts, 0), hostpolicy.Backoff(firstWait, attempts, 1); least != want || most != want*3/2 {
			t.Errorf("after %d attempts: %s to %s", attempts, least, most)
		}
	}
}

func TestWhatIsTransient(t *testing.T) {
	var outcomes []core.Outcome
	for _, outcome := range core.Outcomes() {
		if hostpolicy.MayPass(string(outcome), 500) {
			outcomes = append(outcomes, outcome)
		}
	}
	if got := fmt.Sprint(outcomes); got != "[http_error robots_unreachable truncated timeout dns_error connect_error throttled host_down]" {
		t.Errorf("these may pass: %s", got)
	}
	for status, want := range map[int][3]bool{
		404: {}, 408: {true, true}, 429: {true, true, true}, 500: {true, true}, 501: {true}, 503: {true, true, true}, 505: {true},
	} {
		if got := [3]bool{hostpolicy.MayPass("http_error", status), hostpolicy.IsTransient(status), hostpolicy.IsRefusal(status)}; got != want {
			t.Errorf("%d may pass, is transient, is a refusal: %v", status, got)
		}
	}
}
