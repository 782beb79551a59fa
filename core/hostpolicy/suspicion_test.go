package hostpolicy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
)

// judge plays answers that come a time apart, and returns what is made of them and how
// long the trials paused.
//
// In go '.' for a page that is served, 's' for a retry that is, 'x' for a 403 that a
// trial gets again, 't' for one that it does not, 'p' for an 'x' with a Retry-After, 'r'
// for that of a retry, and 'n' for an 'x' that cannot be repeated. Out come 'F' for
// forbidden, 'R' for a refusal, 'U' for unsettled, and for a trial its pause in whole seconds.
func judge(answers string, apart time.Duration) (meanings string, paused time.Duration) {
	var (
		s   hostpolicy.Suspicion
		out []byte
	)
	now := start()
	for _, answer := range []byte(answers) {
		now = now.Add(apart)
		if answer == '.' || answer == 's' {
			s.Served(now, answer == 's')
			out = append(out, '.')
			continue
		}
		denial := hostpolicy.Denial{Retry: answer == 'r', MayTry: answer != 'n'}
		if answer == 'p' || answer == 'r' {
			denial.Until = now.Add(apart)
		}
		switch s.Judge(now, denial) {
		case hostpolicy.Forbidden:
			out = append(out, 'F')
		case hostpolicy.Unsettled:
			out = append(out, 'U')
		case hostpolicy.Refusal:
			out = append(out, 'R')
		case hostpolicy.Doubtful:
			pause := s.TrialPause()
			now, paused, out = now.Add(pause), paused+pause, append(out, '0'+byte(pause/time.Second))
			s.Tried(now, answer == 't')
		}
	}
	return string(out), paused
}

func TestWhatA403IsTakenFor(t *testing.T) {
	for name, c := range map[string][2]string{
		"throttles":                    {"...tt..tt.t", "...F1..RR.R"},
		"throttles from the start":     {"tt.t", "F1.R"},
		"throttles one now and then":   {"..t...t...t", "..F...1...R"},
		"throttles for seconds":        {".xxxxxxxxxt.ttttttt", ".F1UUU2UUU4.RRRRRR4"},
		"forbids a few pages":          {".x..xxx..x.", ".F..1UU..F."},
		"forbids a few and throttles":  {".xx..tttt.t", ".F1..FFF1.R"},
		"forbids everything":           {"xxxxxxxxxxxxxxxx", "F1FFFFFFFFFFFFFF"},
		"forbids a long run":           {".xxxxxxxxxxxxxxxx.", ".F1UUU2UUU4UUU8FF."},
		"throttles, and then forbids":  {".tt.xxxxxxxxx", ".F1.RRRRRR1UU"},
		"has hops that expired":        {".nnnnnn.x", ".FFFFFF.F"},
		"names its pauses":             {".p.p.p.p.p.sr.sr.sr.sr", ".R.R.R.R.R..R..R..R..R"},
		"names pauses that serve none": {"pppppppp", "RRRRF1FF"},
		"names pauses for a few pages": {".p.p.r.r.r.r", ".R.R.R.R.R.F"},
	} {
		if got, _ := judge(c[0], 50*time.Millisecond); got != c[1] {
			t.Errorf("an origin that %s: %s gave %s, want %s", name, c[0], got, c[1])
		}
	}
}

func TestOnePageCannotPauseItsHostForLong(t *testing.T) {
	if got, _ := judge(".p..p.pp", time.Hour); got != ".F..1.FR" {
		t.Errorf("got %s", got)
	}
}

func TestTrialsInVainTakeATwentiethOfTheTimeAndNeverStop(t *testing.T) {
	for _, answers := range []string{strings.Repeat("x", 36000), "." + strings.Repeat("x", 36000), strings.Repeat("x..", 12000)} {
		if _, paused := judge(answers, 100*time.Millisecond); paused < time.Hour/25 || paused > time.Hour/17 {
			t.Errorf("an hour of %.6s had trials of %s", answers, paused)
		}
	}
}
