package progress

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

// remedy is what to do about a failure.
type remedy struct {
	// cause is one or more sentences, and lead is the start of one that ends in the command.
	cause, lead string
	// flags are those of the fetch that mends it. Without any, asking again would not help.
	flags []string
}

// advise returns what to do about the commonest failure, and the command that does it.
// Both are empty if nothing failed.
func (s Summary) advise() (advice, command string) {
	failure, found := s.commonestFailure()
	if !found {
		return "", ""
	}
	name := string(failure.Outcome)
	if failure.Outcome == core.HTTPError && failure.Status != 0 {
		name += fmt.Sprintf(" (%d of them with status %d)", s.Failures[failure], failure.Status)
	}
	r, dir := remedyFor(failure, s.Settings), asArgument(s.Settings.Out)
	advice = fmt.Sprintf("Commonest failure, %s: %s ", name, r.cause)
	if r.flags == nil || s.Repeats > 0 {
		return advice + "To list them:", shellquote.Join(s.Program, "results", dir, "--outcome", string(failure.Outcome), "--format", "csv")
	}
	again, withheld := s.Settings.Again(r.flags)
	if len(withheld) > 0 {
		r.lead += fmt.Sprintf(" (give %s again too, which a folder never stores)", strings.Join(withheld, " and "))
	}
	return advice + r.lead + ":", shellquote.Join(slices.Concat([]string{s.Program, "fetch", "--out", dir}, again, r.flags)...)
}

// asArgument keeps a folder's name from being read as a flag, or by a shell as a comment.
func asArgument(dir string) string {
	if strings.IndexAny(dir, "-#") == 0 {
		return "./" + dir
	}
	return dir
}

// commonestFailure is the commonest outcome that --fail counts, or else the commonest but ok,
// with its commonest status. That is 0 if the folder has counted the statuses of too few.
func (s Summary) commonestFailure() (commonest local.Failure, found bool) {
	outcomes := slices.DeleteFunc(s.commonestFirst(), core.Outcome.Success)
	if len(outcomes) == 0 {
		return commonest, false
	}
	if i := slices.IndexFunc(outcomes, results.Failed); i > 0 {
		outcomes = outcomes[i:]
	}
	var counted, most int64
	for failure, count := range s.Failures {
		if failure.Outcome != outcomes[0] {
			continue
		}
		counted += count
		if count > most || count == most && failure.Status > commonest.Status {
			commonest, most = failure, count
		}
	}
	if 2*counted <= s.Outcomes[outcomes[0]] {
		return local.Failure{Outcome: outcomes[0]}, true
	}
	return commonest, true
}

const (
	later    = "Try again later"
	addTo    = "Add that to"
	mendList = "Mend the list and fetch it into a new --out, since their lines stay in this one."
	seeError = `The field "error" says more.`
)

func remedyFor(failure local.Failure, s settings.Settings) remedy {
	redo := func(flags ...string) []string { return append(flags, "--redo", string(failure.Outcome)) }
	switch failure.Outcome {
	case core.HTTPError:
		return remedyForStatus(failure.Status, s)
	case core.RobotsDenied:
		if failure.Status/100 == 2 { // only a tag is met in a good answer
			return remedy{cause: "the answer has an X-Robots-Tag that --deny-robots-tag names, so its body was left out."}
		}
		return remedy{cause: "the site's robots.txt forbids these URLs; ask its owner for access."}
	case core.RobotsUnreachable:
		return remedy{"the site's robots.txt could not be read, so no page was requested.", later, redo()}
	case core.BlockedAddress:
		return remedy{"the address is not public.", "If you trust the list, allow one network with --allow-net CIDR, or all of them", redo("--allow-private")}
	case core.InvalidURL:
		return remedy{cause: "these rows hold no http or https URL. " + mendList}
	case core.TooLarge:
		return remedy{"the body is over the size cap.", "Raise --max-body, or lift it", redo("--max-body", "0")}
	case core.Rejected:
		return remedy{cause: "the body is not of a type that --accept names, and may be an error page. " + seeError}
	case core.ChecksumMismatch:
		if s.ChecksumColumn == "" {
			return remedy{cause: "an earlier run found other checksums than its list gave. Fetching them again needs --checksum-column, which this run lacks."}
		}
		return remedy{"the body does not have its row's checksum, so the list is wrong or the server's copy is.", "Once the server's is mended", redo()}
	case core.Truncated:
		return remedy{"the server ended the body early.", later, redo()}
	case core.Timeout:
		if s.Timeout == 0 {
			return remedy{"the server did not answer in time.", later, redo()}
		}
		return remedy{"the server was too slow.", "Try a longer --timeout", redo("--timeout", longer(s.Timeout))}
	case core.DNSError:
		return remedy{"the host's name did not resolve.", "Check its spelling and your network, then try again", redo()}
	case core.ConnectError:
		return remedy{"the connection was refused or broke.", "Check the port and your network, then try again", redo()}
	case core.TLSError:
		return remedy{"no trusted TLS connection could be made. A site without TLS needs http:// in its URLs, and a private authority needs --ca-file FILE.", addTo, redo()}
	case core.TooManyRedirects:
		return remedy{"the redirects did not end. The site may want a login, as --header 'Cookie: ...'.", addTo, redo()}
	case core.BadResponse:
		return remedy{cause: "the answer could not be understood. " + seeError}
	case core.Throttled:
		return remedy{"the host asked for a longer pause than is waited out.", "Try again later, more slowly and with more patience", redo(append(slowerRates(s), "--max-pause", longer(s.MaxPause))...)}
	case core.HostDown:
		// Those that were tried, and showed that it was down, have other outcomes.
		return remedy{"the host stayed down for as long as it was waited for, so its other URLs were not tried.", later, []string{"--retry-failed"}}
	case core.BacklogFull:
		return remedy{"the host's queue on Flow had no room.", "To fetch them from this machine", redo()}
	}
	return remedy{cause: seeError}
}

func remedyForStatus(status int, s settings.Settings) remedy {
	redo := func(flags ...string) []string { return append(flags, "--redo", strconv.Itoa(status)) }
	switch {
	case status == http.StatusNotFound || status == http.StatusGone:
		return remedy{cause: "the server has nothing at these URLs, so asking again will not help."}
	case status == http.StatusUnauthorized:
		return remedy{"the server wants credentials, as --header 'Authorization: ...'.", addTo, redo()}
	case status == http.StatusProxyAuthRequired:
		return remedy{"the proxy wants credentials, as --proxy http://USER:PASSWORD@HOST:PORT.", addTo, redo()}
	case status == http.StatusForbidden:
		return remedy{"the server refuses this client. It may want a --header such as Referer or Cookie, or a --user-agent that says who you are.", addTo, redo()}
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return remedy{"the server asks for fewer requests.", "Try again more slowly", redo(slowerRates(s)...)}
	case status == http.StatusRequestTimeout:
		return remedy{"the server gave up waiting for the request.", later, redo()}
	case status/100 == 5:
		return remedy{"the server failed.", later, []string{"--redo", "5xx"}}
	case status/100 == 2:
		return remedy{cause: "the site answered with a challenge for browsers; ask its owner for access."}
	}
	return remedy{cause: `the server answered with an error, which the field "status" names.`}
}

// slowerRates lowers each --host-rate too, since that goes over --rate.
func slowerRates(s settings.Settings) []string {
	flags, rates := []string{"--rate", slower(s.Rate)}, s.HostRates()
	for _, host := range slices.Sorted(maps.Keys(rates)) {
		flags = append(flags, "--host-rate", host+"="+slower(rates[host]))
	}
	return flags
}

func slower(rate float64) string {
	const least = 0.001
	if rate == 0 { // unlimited
		return "2"
	}
	return strconv.FormatFloat(max(rate/2, min(rate, least)), 'f', -1, 64)
}

func longer(limit time.Duration) string {
	return max(4*limit, limit, time.Minute).String() // the product may overflow
}
