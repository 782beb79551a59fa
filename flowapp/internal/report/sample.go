package report

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/console"
)

const (
	// maxText is the bytes kept of a text. Any real host name fits.
	maxText = 256
	omitted = "…"
)

// Sample is one failure.
type Sample struct {
	URL     string `json:"url"`
	Outcome string `json:"outcome"`
	Error   string `json:"error"`
}

// sampleOf is nil for a success.
func sampleOf(line *results.Line) *Sample {
	if line.Outcome == core.OK {
		return nil
	}
	return &Sample{
		URL:     excerpt(redactURL(line.URL)),
		Outcome: excerpt(string(line.Outcome)),
		Error:   excerpt(redactText(line.Error)),
	}
}

// redactURL drops the user, the password, and the query and fragment, which hold
// tokens and signatures. It does not parse: a password is often what makes a URL
// invalid, so in doubt it drops too much.
func redactURL(url string) string {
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

// redactText redacts the URLs that a sentence quotes.
func redactText(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		if strings.Contains(word, "://") {
			words[i] = redactURL(word)
		}
	}
	return strings.Join(words, " ")
}

// excerpt is the start of a text, made visible. It does not keep a long text alive.
func excerpt(text string) string {
	text = visible(text)
	if len(text) <= maxText {
		return text
	}
	end := maxText
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + omitted
}

// visible spells out what would control a terminal or reorder a page's text.
func visible(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }) {
		return text
	}
	var line strings.Builder
	console.New(&line).Printf("%s", text)
	return strings.TrimSuffix(line.String(), "\n")
}
