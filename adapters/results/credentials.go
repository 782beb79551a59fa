package results

import "strings"

// WithoutCredentials removes "user:password@" from a URL as given, which may be
// malformed, so that it can be shown or archived.
func WithoutCredentials(url string) string {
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
