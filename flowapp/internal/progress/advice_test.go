package progress

import (
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

func TestEveryFailureHasAdvice(t *testing.T) {
	for _, outcome := range core.Outcomes()[1:] {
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
		{core.RobotsDenied, map[int]int64{200: 3, 0: 2}, 0, 0, "--deny-robots-tag", list + "robots_denied --format csv"},
		{core.RobotsDenied, map[int]int64{200: 2, 0: 3}, 0, 0, "robots.txt", list + "robots_denied --format csv"},
		{core.Timeout, nil, 3, 0, "too slow", fetch + "--timeout 20m0s --redo timeout"},
		{core.ChecksumMismatch, map[int]int64{200: 3}, 0, 0, "checksum", fetch + "--redo checksum_mismatch"},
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
