package httpfetch

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"net/http"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// These keep a server from filling the state.
const maxHopBytes, maxRedirectBytes = 8 << 10, 48 << 10

// note is a deferral's Resume, as JSON. It is stored, so its keys keep their meanings.
type note struct {
	// Start is the checksum of the URL that it is about, which a wrapping fetcher may change.
	Start uint32 `json:"start"`
	// Hop is where Hops redirects have led, which took Spent. The last had Status.
	Hop    string        `json:"hop,omitempty"`
	Hops   int           `json:"hops,omitempty"`
	Status int           `json:"status,omitempty"`
	Spent  time.Duration `json:"spent,omitempty"`
	// Due is set if the last asked for a wait, which ends then, in Unix nanoseconds.
	Due int64 `json:"due,omitempty"`
	// LostCookies is set if they set cookies, which are never stored to be sent.
	LostCookies bool `json:"lost_cookies,omitempty"`
	// Redirects are those hops, if they are archived, as by [packRedirects].
	Redirects string `json:"redirects,omitempty"`
	// UsedHead is set if any was asked with HEAD, and HeadFailed once a check has to use GET.
	UsedHead   bool `json:"used_head,omitempty"`
	HeadFailed bool `json:"head_failed,omitempty"`
	// Restarted is set once a stored hop has proved of no use. No other is stored then.
	Restarted bool `json:"restarted,omitempty"`
	// FailedAt is when the URL first got no answer, in Unix nanoseconds.
	FailedAt int64 `json:"failed_at,omitempty"`
	// Probes counts the attempts that are put down to an outage, beyond the first.
	// They leave the URL its retries.
	Probes int `json:"probes,omitempty"`
	// Reached is how many bytes the body had at the last wait that cost it no attempt,
	// and Before how many attempts the URL had spent before the first such wait.
	Reached int64 `json:"reached,omitempty"`
	Before  int   `json:"before,omitempty"`
}

func checksum(start weburl.Target) uint32 { return crc32.ChecksumIEEE([]byte(start.String())) }

// readNote passes over a note that is not for this URL.
func readNote(text string, start weburl.Target) note {
	if text == "" {
		return note{}
	}
	var n note
	if json.Unmarshal([]byte(text), &n) != nil || n.Start != checksum(start) {
		return note{}
	}
	return n
}

// writeNote returns nothing if there is nothing to remember. Unless keepHop is set,
// the next attempt begins the chain again.
func (d *download) writeNote(keepHop bool) string {
	n := note{HeadFailed: d.note.HeadFailed, Restarted: d.note.Restarted, FailedAt: d.note.FailedAt, Probes: d.note.Probes, Reached: d.note.Reached, Before: d.note.Before}
	if keepHop && d.hops > 0 && d.canStoreHop() {
		n.Hop, n.Hops, n.Status, n.Redirects = d.at.String(), d.hops, d.redirectStatus, packRedirects(d.result.Redirect)
		n.LostCookies, n.UsedHead = d.cookies.wereSet() || d.lostCookies, d.usedHead
		if d.due.After(time.Now()) {
			n.Due = d.due.UnixNano()
		}
		if !d.originFailed {
			n.Spent = d.result.Duration
		}
	}
	if n == (note{}) {
		return ""
	}
	n.Start = checksum(d.start)
	text, _ := json.Marshal(n) // it has only plain fields
	return string(text)
}

// canStoreHop reports whether the present hop can be made without the ones before it.
func (d *download) canStoreHop() bool {
	needsCookies := len(d.cookies.matching(d.at)) > 0
	return !needsCookies && !d.note.Restarted && len(d.at.Authority)+len(d.at.Resource) <= maxHopBytes &&
		weight(d.result.Redirect) <= maxRedirectBytes
}

// resume moves a new attempt to the note's hop, if it has one. Only the first attempt does.
func (d *download) resume() bool {
	if d.note.Hop == "" {
		return false
	}
	at, _, err := weburl.Parse(d.note.Hop)
	d.note.Hop = ""
	if err != nil {
		return false
	}
	d.at, d.hops, d.visited = at, d.note.Hops, append(d.visited, d.start.Host)
	d.redirectStatus, d.lostCookies, d.usedHead = d.note.Status, d.note.LostCookies, d.note.UsedHead
	d.result.FinalURL, d.result.Status, d.result.Duration = at.String(), d.note.Status, d.note.Spent
	if d.archived() {
		d.result.Redirect = unpackRedirects(d.note.Redirects)
	}
	if d.note.Due != 0 {
		d.due = time.Unix(0, d.note.Due)
	}
	return true
}

// errLostCookies ends a resumed chain that goes on to a hop which may want them.
var errLostCookies = errors.New("the chain's cookies were not stored")

// mustRestart reports whether a resumed chain has ended as a whole one might not have.
func (d *download) mustRestart(err error) bool {
	failed, ok := failure.As(err)
	if !ok || failed.Outcome != core.HTTPError || failed.Transient || d.result.Status/100 != 4 {
		return errors.Is(err, errLostCookies)
	}
	// The hop may be a signed URL whose time has passed.
	return d.result.Status == http.StatusUnauthorized || d.result.Status == http.StatusForbidden || d.at.URL().RawQuery != ""
}
