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
	resource = normalise(resource, false)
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
		part, pattern, starred = strings.Cut(pattern, "*")
		last := !starred && anchored
		after, found := skip(rest, part, last)
		if !found && strings.Contains(part, "%") {
			// A star may have led into the query, where the part has another spelling.
			_, query, _ := strings.Cut(resource, "?")
			after, found = skip(rest[max(len(rest)-len(query), 0):], normalise(part, true), last)
		}
		rest, ok = after, found
	}
	return ok && (!anchored || rest == "")
}

// skip returns what follows part in text, at whose end it must be if atEnd is set.
func skip(text, part string, atEnd bool) (rest string, found bool) {
	if atEnd {
		return "", strings.HasSuffix(text, part)
	}
	_, rest, found = strings.Cut(text, part)
	return rest, found
}

// normalisePattern keeps the special meaning of stars, and of a dollar at the end.
func normalisePattern(pattern string) string {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	parts := strings.Split(pattern, "*")
	inQuery := false
	for i, part := range parts {
		parts[i] = normalise(part, inQuery)
		inQuery = inQuery || strings.Contains(part, "?")
	}
	pattern = strings.Join(parts, "*")
	if anchored {
		pattern += "$"
	}
	return pattern
}

// normalise gives equal paths one spelling (sections 2.2.2 and 2.2.3): unreserved
// characters bare, delimiters as they came, but bare in the query if they mean nothing
// there, and all else escaped in upper case. inQuery is set if text begins there.
func normalise(text string, inQuery bool) string {
	const (
		unreserved  = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
		idleInQuery = ":/?#[]@!(),"
		delimiters  = idleInQuery + "&+;="
	)
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c, escaped := text[i], false
		if c == '%' && i+2 < len(text) {
			if value, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, escaped, i = byte(value), true, i+2
			}
		}
		inQuery = inQuery || c == '?' && !escaped
		if strings.IndexByte(unreserved, c) >= 0 || !escaped && strings.IndexByte(delimiters, c) >= 0 ||
			inQuery && strings.IndexByte(idleInQuery, c) >= 0 {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}
