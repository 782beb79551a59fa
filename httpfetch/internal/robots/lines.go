package robots

import (
	"bytes"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lines gives a file's lines without their comments. Of a file over [MaxBytes], it
// gives the whole ones within that.
func lines(file []byte) iter.Seq[string] {
	tooLong := len(file) > MaxBytes
	// The decoders replace what they cannot read, and do not fail.
	file, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), file[:min(len(file), MaxBytes+1)])
	if tooLong {
		file = file[:bytes.LastIndexAny(file, "\r\n")+1]
	}
	// Without its zeros, ASCII is legible in UTF-16 that has no byte-order mark.
	text := strings.ReplaceAll(string(file), "\x00", "")
	// Even a part of a mark is skipped.
	text = strings.TrimPrefix(strings.TrimPrefix(text, "\xef\xbb"), "\xef")

	return func(yield func(string) bool) {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
			if line, _, _ = strings.Cut(line, "#"); !yield(strings.TrimSpace(line)) {
				return
			}
		}
	}
}

// splitRecord returns a line's key, in its right spelling, and its value. As Google
// does, it lets white space stand for the colon if only one word follows.
func splitRecord(line string) (key, value string) {
	key, value, _ = strings.Cut(line, ":")
	if key = keyNamed(key); key != "" {
		return key, strings.Trim(value, " \t")
	}
	if space := strings.LastIndexAny(line, " \t"); space >= 0 {
		return keyNamed(line[:space]), line[space+1:]
	}
	return "", ""
}

// keyNamed knows the frequent misspellings. It returns "" for any other name.
func keyNamed(name string) string {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "user-agent", "user-agents", "useragent", "user agent", "user_agent":
		return "user-agent"
	case "allow", "allowed", "allows":
		return "allow"
	case "disallow", "disallowed", "disallows", "dissallow", "dissalow", "disalow", "diasllow", "disallaw":
		return "disallow"
	case "crawl-delay", "crawldelay", "crawl delay", "crawl_delay":
		return "crawl-delay"
	default:
		return ""
	}
}
