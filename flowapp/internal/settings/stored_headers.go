package settings

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// headerSetting is stored header by header, since some are harmless and others are not.
const headerSetting = "header"

// storable also needs valid UTF-8, or JSON would alter it.
func (h Header) storable() bool { return !h.mayBeSecret() && utf8.ValidString(h.value) }

// keepHeaders stores the harmless headers, and only the names of the others.
func (r *stored) keepHeaders(headers []Header) {
	for _, h := range headers {
		if name := http.CanonicalHeaderKey(h.name); h.storable() {
			r.Headers = append(r.Headers, h.exact())
		} else if !slices.Contains(r.WithheldHeaders, name) {
			r.WithheldHeaders = append(r.WithheldHeaders, name)
		}
	}
}

// hasHeader reports whether s has a header with the name that text starts with.
func (s Settings) hasHeader(text string) bool {
	name, _, _ := strings.Cut(text, ":")
	return slices.ContainsFunc(s.Header, func(h Header) bool { return strings.EqualFold(h.name, name) })
}

// takeHeaders adds stored headers to those that were given, and returns their arguments.
func (s *Settings) takeHeaders(texts []string) (args []string, _ error) {
	f, _ := s.field(Fetch, headerSetting)
	for _, text := range texts {
		var h Header
		if h.UnmarshalText([]byte(text)) != nil || !h.storable() {
			return nil, errors.New("it is never read from a folder")
		}
		s.Header = append(slices.Clip(s.Header), h)
		s.chosen |= f.bit
		args = append(args, "--"+headerSetting, text)
	}
	return args, nil
}
