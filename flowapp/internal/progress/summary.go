package progress

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

// Summary is how a run ended.
type Summary struct {
	local.Progress
	Elapsed time.Duration
	// Finished is set if every row has its result.
	Finished bool
	Dir      string
}

// Tell prints the summary in the console's style.
func (s Summary) Tell(out *console.Console) {
	out.Tell(s.Lines(), "summary", "finished", s.Finished, "seconds", s.Elapsed.Seconds(), "bytes", s.Run.Bytes,
		"pending", s.Pending, "outcomes", s.Outcomes, "results", filepath.Join(s.Dir, results.File))
}

// Lines says what this run did, what the folder now holds, and what to do about
// the commonest failure.
func (s Summary) Lines() []string {
	lines := []string{s.headline()}
	done, _ := tally(s.Progress)
	if done == 0 {
		return lines
	}
	if done > s.Run.Done {
		lines = append(lines, "In the folder, with earlier runs:")
	}
	outcomes := slices.SortedFunc(maps.Keys(s.Outcomes), func(a, b core.Outcome) int {
		return cmp.Or(cmp.Compare(s.Outcomes[b], s.Outcomes[a]), cmp.Compare(a, b))
	})
	outcomes = slices.DeleteFunc(outcomes, func(o core.Outcome) bool { return s.Outcomes[o] == 0 })
	for _, outcome := range outcomes {
		lines = append(lines, fmt.Sprintf("  %-18s %9d", outcome, s.Outcomes[outcome]))
	}
	lines = append(lines, "Results: "+filepath.Join(s.Dir, results.File))
	if s.Store != store.None && s.Outcomes[core.OK] > 0 {
		lines = append(lines, "Bodies:  "+filepath.Join(s.Dir, s.Store))
	}
	if i := slices.IndexFunc(outcomes, func(o core.Outcome) bool { return o != core.OK }); i >= 0 {
		lines = append(lines, fmt.Sprintf("Commonest failure, %s: %s", outcomes[i], advice(outcomes[i])))
	}
	return lines
}

func (s Summary) headline() string {
	did := fmt.Sprintf("%s in %s (%s)", plural(s.Run.Done, "URL"), s.Elapsed.Round(10*time.Millisecond), settings.Size(s.Run.Bytes))
	done, _ := tally(s.Progress)
	switch {
	case !s.Finished:
		return fmt.Sprintf("Stopped after %s, with %d still queued.", did, s.Pending)
	case s.Run.Retried > 0:
		return fmt.Sprintf("Finished %s; %d of them had failed before.", did, s.Run.Retried)
	case s.Run.Done > 0 && s.Run.Known > 0:
		return fmt.Sprintf("Finished %s; %d in the input had been seen before.", did, s.Run.Known)
	case s.Run.Done > 0:
		return "Finished " + did + "."
	case done == 0:
		return "Nothing to do: no URLs were given."
	default:
		return fmt.Sprintf("Nothing new: every URL already has its result in %s. To download them again, give another --out.", s.Dir)
	}
}

// tally counts the folder's results, and those of them that are not OK.
func tally(p local.Progress) (done, failed int64) {
	return p.Done(), p.Done() - p.Outcomes[core.OK]
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func advice(outcome core.Outcome) string {
	// A folder keeps a failure as that URL's one result, unless it is transient and is retried.
	const afresh, again = ", with another --out.", ", with --retry-failed."
	return map[core.Outcome]string{
		core.HTTPError:         `the server answered with an error; see "status" in the results. After 429 or 5xx, try a lower --rate` + again,
		core.RobotsDenied:      "the site's robots.txt forbids these URLs; ask its owner for access.",
		core.RobotsUnreachable: "the site's robots.txt could not be read, so no page was requested. Try later" + again,
		core.BlockedAddress:    "the address is not public. If you trust the list, add --allow-net CIDR or --allow-private" + afresh,
		core.InvalidURL:        `these lines are not http or https URLs; see "error" in the results, mend them and run again.`,
		core.TooLarge:          "the body is over the size cap. Raise --max-body" + afresh,
		core.Truncated:         "the server ended the body early. Try more --retries" + again,
		core.Timeout:           "the server was too slow. Try a longer --timeout or a lower --concurrency" + again,
		core.DNSError:          "the host's name did not resolve. Check its spelling and your network, then try again" + again,
		core.ConnectError:      "the connection was refused or broke. Check the port and your network, then try again" + again,
		core.TLSError:          "no trusted TLS connection could be made. A site without TLS needs http:// in its URLs; a private authority needs --ca-file.",
		core.TooManyRedirects:  "the redirects did not end; the site may want cookies or a login.",
		core.BadResponse:       `the answer could not be understood; see "error" in the results.`,
		core.Throttled:         "the host asked for a longer pause than is waited out. Lower --rate or raise --max-pause" + again,
		core.HostDown:          "the host stayed down for as long as it was waited for, so its other URLs were not tried. Try later" + again,
		core.Rejected:          `the body is not of a type that --accept names; see "error" in the results.`,
		core.ChecksumMismatch:  `the body does not have the list's checksum; see "error" in the results.`,
		core.BacklogFull:       "the host's queue had no room. Give these URLs again" + afresh,
	}[outcome]
}
