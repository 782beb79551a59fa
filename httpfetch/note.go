package httpfetch

import (
	"encoding/json"
	"hash/crc32"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// maxHopBytes keeps a server from filling the state.
const maxHopBytes = 8 << 10

// note is a deferral's Resume, as JSON. It is stored, so its keys keep their meanings.
type note struct {
	// Start is the checksum of the URL that it is about, which a wrapping fetcher may change.
	Start uint32 `json:"start"`
	// Hop is where Hops redirects have led, which took Spent.
	Hop   string        `json:"hop,omitempty"`
	Hops  int           `json:"hops,omitempty"`
	Spent time.Duration `json:"spent,omitempty"`
	// LostCookies is set if they set cookies, which are never stored.
	LostCookies bool `json:"lost_cookies,omitempty"`
	// FailedAt is when the URL first got no answer, in Unix nanoseconds.
	FailedAt int64 `json:"failed_at,omitempty"`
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
	n := note{FailedAt: d.note.FailedAt}
	if keepHop && d.hops > 0 && d.canStoreHop() {
		n.Hop, n.Hops, n.LostCookies = d.at.String(), d.hops, d.cookies != nil || d.note.LostCookies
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
	return len(d.at.Authority)+len(d.at.Resource) <= maxHopBytes && (d.cookies == nil || len(d.cookies.Cookies(d.at.URL())) == 0)
}

// resume moves a new attempt to the note's hop, if it has one. Only the first attempt does.
func (d *download) resume() bool {
	if d.note.Hop == "" {
		return false
	}
	at, _, err := weburl.Parse(d.note.Hop)
	if d.note.Hop = ""; err != nil {
		return false
	}
	d.at, d.hops, d.visited = at, d.note.Hops, append(d.visited, d.start.Host)
	d.result.FinalURL, d.result.Duration = at.String(), d.note.Spent
	return true
}
