package progress

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

func TestEveryFailureHasAdvice(t *testing.T) {
	for _, outcome := range slices.DeleteFunc(core.Outcomes(), core.Outcome.Success) {
		if failure := (local.Failure{Outcome: outcome}); remedyFor(failure, settings.Settings{}).cause == seeError {
			t.Errorf("no advice for %s", outcome)
		}
	}
}

func TestAdviceFitsTheCommonestFailure(t *testing.T) {
	const fetch, list = "urlflow fetch --out ./-x ", "urlflow results ./-x --outcome "
	for _, c := range []struct {
		outcome  core.Outcome
		statuses map[int]int64
		// uncounted lines are from an older release.
		uncounted, repeats int64
		says, command      string
	}{
		{core.HTTPError, map[int]int64{404: 3, 403: 2}, 0, 0, "3 of them with status 404", list + "http_error --format csv"},
		{core.HTTPError, map[int]int64{404: 2, 403: 3}, 4, 0, "--user-agent", fetch + "--redo 403"},
		{core.HTTPError, map[int]int64{403: 3}, 90, 0, `the field "status"`, list + "http_error --format csv"},
		{core.HTTPError, map[int]int64{403: 3}, 0, 1, "To list them", list + "http_error --format csv"},
		{core.HTTPError, map[int]int64{429: 3}, 0, 0, "more slowly", fetch + "--rate 2.5 --redo 429"},
		{core.HTTPError, map[int]int64{500: 3, 502: 3}, 0, 0, "later", fetch + "--redo 5xx"},
		{core.HTTPError, map[int]int64{200: 3}, 0, 0, "challenge", list + "http_error --format csv"},
		{core.RobotsDenied, map[int]int64{0: 3}, 0, 0, "tls_error", fetch + "--redo tls_error"},
		{core.Timeout, nil, 3, 0, "too slow", fetch + "--timeout 20m0s --redo timeout"},
		{core.ChecksumMismatch, map[int]int64{200: 3}, 0, 0, "needs --checksum-column", list + "checksum_mismatch --format csv"},
		{core.Rejected, map[int]int64{200: 3}, 0, 0, "error page", list + "rejected --format csv"},
		{core.InvalidURL, nil, 3, 0, "new --out", list + "invalid_url --format csv"},
	} {
		s := Summary{Program: "urlflow", Settings: settings.Settings{Out: "-x", Rate: 5, Timeout: 5 * time.Minute}, Progress: local.Progress{
			Outcomes: map[core.Outcome]int64{core.OK: 1000, core.TLSError: 2, c.outcome: c.uncounted},
			Failures: map[local.Failure]int64{{Outcome: core.TLSError}: 2}, Repeats: c.repeats,
		}}
		for status, count := range c.statuses {
			s.Outcomes[c.outcome] += count
			s.Failures[local.Failure{Outcome: c.outcome, Status: status}] = count
		}
		if advice, command := s.advise(); !strings.Contains(advice, c.says) || command != c.command {
			t.Errorf("%+v: got %q and %q", c, advice, command)
		}
	}
}

func TestRobotsGetAdviceWhereNothingFailed(t *testing.T) {
	for status, says := range map[int]string{0: "robots.txt", 200: "--deny-robots-tag"} {
		s := Summary{Progress: local.Progress{
			Outcomes: map[core.Outcome]int64{core.OK: 9, core.RobotsDenied: 1},
			Failures: map[local.Failure]int64{{Outcome: core.RobotsDenied, Status: status}: 1},
		}}
		if advice, _ := s.advise(); !strings.Contains(advice, says) {
			t.Errorf("status %d: got %q", status, advice)
		}
	}
}

func TestAdviceFitsTheSettings(t *testing.T) {
	s := settings.Settings{Rate: 2, MaxPause: time.Hour, ChecksumColumn: "sum"}
	if err := s.Set(settings.Fetch, "host-rate", []any{"b.test=0", "a.test=10"}); err != nil {
		t.Fatal(err)
	}
	const slowly = "--rate 1 --host-rate a.test=5 --host-rate b.test=2 "
	for failure, want := range map[local.Failure]string{
		{Outcome: core.HTTPError, Status: 429}: slowly + "--redo 429",
		{Outcome: core.Throttled}:              slowly + "--max-pause 4h0m0s --redo throttled",
		{Outcome: core.ChecksumMismatch}:       "--redo checksum_mismatch",
	} {
		if got := strings.Join(remedyFor(failure, s).flags, " "); got != want {
			t.Errorf("%v: got %q, want %q", failure, got, want)
		}
	}
}
