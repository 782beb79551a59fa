package httpfetch

import (
	"net/http"

	"golang.org/x/net/http/httpguts"
)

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
