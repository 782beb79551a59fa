package results

import "strings"

// Redact makes a URL as given fit to be shown. It drops the user and the password,
// and the query and fragment, which hold tokens and signatures. It does not parse:
// a password is often what makes a URL invalid, so in doubt it drops too much.
func Redact(url string) string {
	const omitted = "…"
	scheme, rest := "", url
	if before, after, ok := strings.Cut(url, "://"); ok && !strings.ContainsAny(before, ":@?#") {
		scheme, rest = before+"://", after
	}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		user := rest[:at]
		authority, _, inPath := strings.Cut(user, "/")
		switch {
		case inPath && authority != "" && scheme != "" && !strings.ContainsAny(user, ":@"):
			// As in https://example.com/@name.
		case strings.ContainsAny(user, "?#"):
			return scheme + omitted
		default:
			rest = omitted + rest[at:]
		}
	}
	if query := strings.IndexAny(rest, "?#"); query >= 0 {
		rest = rest[:query+1] + omitted
	}
	return scheme + rest
}
