package hostpolicy_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
)

func TestABreakerIsPatientAndYetEndsInAnyOrderOfEvents(t *testing.T) {
	seen := map[hostpolicy.Action]bool{}
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		upTo := func(d time.Duration) time.Duration { return time.Duration(r.Int64N(int64(d))) }
		limit := upTo(2 * time.Hour)
		terms := hostpolicy.Patient(r.IntN(2) == 0, upTo(10*time.Minute), limit, firstWait)
		if terms.Patience > limit || terms.Patience < min(limit, time.Minute) {
			t.Fatalf("seed %d: a patience of %s under the limit %s", seed, terms.Patience, limit)
		}

		var b hostpolicy.Breaker
		now, lastAnswer, failures, answerOdds := start(), start(), 0, 2+r.IntN(40)
		for range 300 {
			now = now.Add(upTo(time.Second))
			verdict := b.Check(now)
			switch seen[verdict.Action] = true; verdict.Action {
			case hostpolicy.GiveUp:
				if failures < 2 || now.Sub(lastAnswer) < terms.Patience {
					t.Fatalf("seed %d: given up %s and %d failures after an answer", seed, now.Sub(lastAnswer), failures)
				}
			case hostpolicy.Wait, hostpolicy.Rest:
				if wait := verdict.Until.Sub(now); wait <= 0 || wait > time.Minute || verdict.Action == hostpolicy.Wait && failures == 0 {
					t.Fatalf("seed %d: a wait of %s after %d failures", seed, wait, failures)
				}
			}
			// Requests that were under way end whatever the verdict is.
			began := now
			switch now = now.Add(upTo(time.Second << r.IntN(6))); {
			case r.IntN(answerOdds) == 0:
				b.Answered(now)
				lastAnswer, failures = now, 0
				if b.Check(now).Action != hostpolicy.Go {
					t.Fatalf("seed %d: an answer left the verdict %v", seed, b.Check(now))
				}
			case seed%5 == 0:
				b.Erred(now, r.IntN(4) > 0, terms)
				lastAnswer, failures = now, 0
			default:
				b.Failed(now, hostpolicy.Failure{Began: began, MayBePages: r.IntN(2) == 0}, terms)
				failures++
			}
		}

		if _, end := failUntilGivenUp(&b, now, terms, 0, hostpolicy.Failure{}); end < 0 || end > now.Sub(start())+terms.Patience+time.Minute {
			t.Fatalf("seed %d: an origin that stays down is given up at %s", seed, end)
		}
	}
	if len(seen) != 5 {
		t.Errorf("only these actions came up: %v", seen)
	}
}
