package answer

import (
	"net/http"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

const maxRedirects = 10

// Location is empty unless the answer is a redirect.
func Location(resp *http.Response) string {
	switch resp.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return resp.Header.Get("Location")
	default:
		return ""
	}
}

// Follow returns where a chain's redirect of that number, from 1, leads.
func Follow(from weburl.Target, location string, number int) (weburl.Target, error) {
	if number > maxRedirects {
		return from, failure.Permanent(core.TooManyRedirects, "the redirects did not end after %d hops", maxRedirects)
	}
	next, err := from.Resolve(location)
	if err != nil {
		return from, failure.Permanent(core.BadResponse, "a redirect cannot be followed: %v", err)
	}
	return next, nil
}
