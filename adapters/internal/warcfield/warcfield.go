// Package warcfield has what the writer and the reader of WARC records agree on.
package warcfield

import (
	"fmt"
	"strings"
)

// RequestedURI is our own field of a response record that redirects led to. It
// holds the URL that was asked for.
const RequestedURI = "Urlflow-Requested-URI"

// URI makes a URL as given fit for a field: with a scheme, without credentials or
// fragment, and in printable ASCII.
func URI(url string) string {
	url, _, _ = strings.Cut(withoutCredentials(strings.TrimSpace(url)), "#")
	if scheme, _, _ := strings.Cut(strings.ToLower(url), ":"); scheme != "http" && scheme != "https" {
		url = "https://" + strings.TrimPrefix(url, "//")
	}
	uri := make([]byte, 0, len(url))
	for _, c := range []byte(url) {
		if c <= ' ' || c > '~' {
			uri = fmt.Appendf(uri, "%%%02X", c)
		} else {
			uri = append(uri, c)
		}
	}
	return string(uri)
}

// withoutCredentials removes "user:password@" from a valid URL, however it is spelled.
func withoutCredentials(url string) string {
	start := 0
	if scheme, rest, _ := strings.Cut(url, ":"); !strings.ContainsAny(scheme, `/\@`) && strings.IndexAny(rest, `/\`) == 0 {
		start = len(scheme) + 1
	}
	start = len(url) - len(strings.TrimLeft(url[start:], `/\`))
	authority := url[start:]
	if end := strings.IndexAny(authority, `/\?#`); end >= 0 {
		authority = authority[:end]
	}
	return url[:start] + url[start+strings.LastIndexByte(authority, '@')+1:]
}

// Hop is our own field of the records of a redirect, with its number from 1. What became of
// the row that met it is in a later record.
const Hop = "Urlflow-Hop"

// These are the fields in the block of our own metadata record, which says how a row ended that
// is no success. Its target is the row's URL. They have the values of the result's fields.
const (
	Outcome     = "urlflow-outcome"
	Status      = "urlflow-status"
	FinalURL    = "urlflow-final-url"
	ContentType = "urlflow-content-type"
	Error       = "urlflow-error"
)

// Size is our own field of a revisit record: the length of the body that it stands for.
const Size = "Urlflow-Payload-Length"
