package report

import (
	"strings"
	"unicode/utf8"

	"github.com/urlflow/urlflow/adapters/results"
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
	if line.Outcome.Success() {
		return nil
	}
	return &Sample{
		URL:     excerpt(results.Redact(line.URL)),
		Outcome: excerpt(string(line.Outcome)),
		Error:   excerpt(redactText(line.Error)),
	}
}

// redactText redacts the URLs that a sentence quotes.
func redactText(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		if strings.Contains(word, "://") {
			words[i] = results.Redact(word)
		}
	}
	return strings.Join(words, " ")
}

// excerpt is the start of a text, made visible. It does not keep a long text alive.
func excerpt(text string) string {
	text = console.Escape(text)
	if len(text) <= maxText {
		return text
	}
	end := maxText
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + omitted
}
