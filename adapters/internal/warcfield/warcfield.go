// Package warcfield has what the writer and the reader of WARC records agree on.
package warcfield

import (
	"fmt"
	"strings"

	"github.com/urlflow/urlflow/adapters/results"
)

// RequestedURI is our own field of a response record that redirects led to. It
// holds the URL that was asked for.
const RequestedURI = "Urlflow-Requested-URI"

// URI makes a URL as given fit for a field: with a scheme, without credentials or
// fragment, and in printable ASCII.
func URI(url string) string {
	url, _, _ = strings.Cut(results.WithoutCredentials(strings.TrimSpace(url)), "#")
	if scheme, _, _ := strings.Cut(strings.ToLower(url), ":"); scheme != "http" && scheme != "https" {
		url = "https://" + strings.TrimPrefix(url, "//")
	}
	var uri []byte
	for _, c := range []byte(url) {
		if c <= ' ' || c > '~' {
			uri = fmt.Appendf(uri, "%%%02X", c)
		} else {
			uri = append(uri, c)
		}
	}
	return string(uri)
}
