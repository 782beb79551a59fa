package robots

import (
	"fmt"
	"strconv"
	"strings"
)

// Allows reports whether a path, with its query, may be requested.
func (r Rules) Allows(resource string) bool {
	if len(r.rules) == 0 || resource == Path {
		return true
	}
	resource = normalise(resource)
	for _, rule := range r.rules {
		if matches(rule.pattern, resource) {
			return rule.allow
		}
	}
	return true
}

// matches takes each part between stars at its first place, which is never a
// worse one than a later, so that no pattern makes it backtrack.
func matches(pattern, resource string) bool {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	part, pattern, starred := strings.Cut(pattern, "*")
	rest, ok := strings.CutPrefix(resource, part)
	for ok && starred {
		if part, pattern, starred = strings.Cut(pattern, "*"); !starred && anchored {
			return strings.HasSuffix(rest, part)
		}
		_, rest, ok = strings.Cut(rest, part)
	}
	return ok && (!anchored || rest == "")
}

// normalisePattern keeps the special meaning of stars, and of a dollar at the end.
func normalisePattern(pattern string) string {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	parts := strings.Split(pattern, "*")
	for i, part := range parts {
		parts[i] = normalise(part)
	}
	pattern = strings.Join(parts, "*")
	if anchored {
		pattern += "$"
	}
	return pattern
}

// normalise gives equal paths one spelling (sections 2.2.2 and 2.2.3): unreserved
// characters bare, delimiters as they came, and all else escaped in upper case.
func normalise(text string) string {
	const (
		unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
		delimiters = ":/?#[]@!&()+,;="
	)
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c, escaped := text[i], false
		if c == '%' && i+2 < len(text) {
			if value, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, escaped, i = byte(value), true, i+2
			}
		}
		if strings.IndexByte(unreserved, c) >= 0 || !escaped && strings.IndexByte(delimiters, c) >= 0 {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}
