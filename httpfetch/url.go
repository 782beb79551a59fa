package httpfetch

import "github.com/urlflow/urlflow/httpfetch/internal/weburl"

// Host returns the host of a URL: its host name in lower case and punycode,
// without port, trailing dot or the brackets of an IPv6 address.
//
// The URL is read as browsers read it, and is taken as https if it has no
// scheme. A bare word is no URL. The text of an error is one sentence for a
// person, without credentials.
func Host(rawURL string) (string, error) { return weburl.Host(rawURL) }

// Normalize returns the URL that a [Fetcher] requests for this one: read as by
// [Host], escaped as on the wire, and without credentials or fragment.
func Normalize(rawURL string) (string, error) {
	t, _, err := weburl.Parse(rawURL)
	if err != nil {
		return "", err
	}
	return t.String(), nil
}

// HostName returns what [Host] would for a URL of this host, which may have a port
// and may be an IPv6 address without brackets.
func HostName(host string) (string, error) { return weburl.Name(host) }
