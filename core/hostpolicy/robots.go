package hostpolicy

import (
	"fmt"
	"slices"
	"strings"
)

// ProductToken is the name that a user agent begins with, in lower case. Real names
// have digits, though RFC 9309, section 2.2.1 has none.
func ProductToken(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	return text[:len(text)-len(strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyz0123456789_-"))]
}

// RobotsTags are the directives of X-Robots-Tag that an agent obeys. The zero value obeys none.
type RobotsTags struct {
	agent  string
	denied []string
}

// NewRobotsTags takes the directives in any letter case.
func NewRobotsTags(userAgent string, denied []string) RobotsTags {
	t := RobotsTags{agent: ProductToken(userAgent)}
	for _, directive := range denied {
		t.denied = append(t.denied, strings.ToLower(directive))
	}
	return t
}

// Check fails if one of an answer's X-Robots-Tag headers has such a directive, for every
// agent or for ours. A name and a colon address the rest of a header, up to the next name.
func (t RobotsTags) Check(headers []string) error {
	if len(t.denied) == 0 {
		return nil
	}
	for _, header := range headers {
		forUs := true
		for item := range strings.FieldsFuncSeq(strings.ToLower(header), func(r rune) bool { return r == ',' || r == ';' }) {
			if name, rest, named := strings.Cut(item, ":"); named && isAgent(strings.TrimSpace(name)) {
				forUs, item = strings.TrimSpace(name) == "*" || slices.Contains([]string{t.agent, "robots"}, ProductToken(name)), rest
			}
			item, _, _ = strings.Cut(item, ":") // a directive's value, such as "none", is no directive
			if directive := t.deniedIn(item); forUs && directive != "" {
				return fmt.Errorf("the answer's X-Robots-Tag says %s", directive)
			}
		}
	}
	return nil
}

// isAgent tells a name before a colon from a directive that has a value, and from the
// hour in a date.
func isAgent(name string) bool {
	return name != "" && !strings.Contains(name, " ") && !strings.HasPrefix(name, "max-") && strings.ReplaceAll(name, "-", "_") != "unavailable_after"
}

func (t RobotsTags) deniedIn(item string) string {
	for word := range strings.FieldsFuncSeq(item, func(r rune) bool { return strings.ContainsRune(" \t\"'", r) }) {
		if slices.Contains(t.denied, word) || word == "none" && (slices.Contains(t.denied, "noindex") || slices.Contains(t.denied, "nofollow")) {
			return word
		}
	}
	return ""
}
