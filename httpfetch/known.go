package httpfetch

import (
	"errors"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/transport"
)

// errNotConfirmed ends an exchange whose condition was of no use. The request is made again without.
var errNotConfirmed = errors.New("the answer does not confirm the known version")

// mayBeKnown reports whether the present hop is asked conditionally. A validator means
// nothing for another resource, and the user's own conditions are left alone.
func (d *download) mayBeKnown() bool {
	k, own := &d.known, d.fetcher.headers.private.Fields
	return (k.ETag != "" || k.LastModified != "") && k.URL == d.at.String() && d.partial.size == 0 &&
		httpguts.ValidHeaderFieldValue(k.ETag) && httpguts.ValidHeaderFieldValue(k.LastModified) &&
		own["If-None-Match"] == nil && own["If-Modified-Since"] == nil && own["Range"] == nil
}

// askIfModified gives the date only where there is no tag. Some servers let the date
// decide when they get both, and it misses a change within its second, or to an older file.
func (d *download) askIfModified(header http.Header) {
	if d.known.ETag != "" {
		header.Set("If-None-Match", d.known.ETag)
	} else {
		header.Set("If-Modified-Since", d.known.LastModified)
	}
}

// confirmKnown judges a 304 or a 412 in answer to the condition. Some servers say 304 of a
// file that has gone back to an older version, and name that version.
func (d *download) confirmKnown(x *transport.Exchange, resp *http.Response) error {
	sent, got := d.known.LastModified, d.result.LastModified
	if d.known.ETag != "" {
		// A 304 has no coding, so it may lack the weakness that one gave the tag.
		sent, got = strings.TrimPrefix(d.known.ETag, "W/"), strings.TrimPrefix(d.result.ETag, "W/")
	}
	if resp.StatusCode != http.StatusNotModified || got != "" && got != sent {
		d.known = core.Version{}
		d.discard(x)
		return errNotConfirmed
	}
	d.result.Exchange = d.exchangeOf(x, resp)
	return d.checkTags(resp)
}
