package store

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/urlflow/urlflow/adapters/results"
)

// maxNameBytes leaves room for an id and an extension within any file system's 255.
const maxNameBytes = 100

// folderName is a host's folder. Two hosts may share one: their files' ids differ.
func folderName(host string) string {
	return safeName(host, "host")
}

// fileName is the last segment of the URL's path, with the row's id before the
// extension. The id makes it unique, even where case is ignored.
func fileName(rawURL string, id results.RowID) string {
	stem, extension := splitExtension(lastSegment(rawURL))
	if rest, inner := splitExtension(stem); inner == ".tar" {
		stem, extension = rest, inner+extension
	}
	return safeName(stem, "index") + "-" + id.Short() + extension
}

// lastSegment never returns a part of the authority or the query, where secrets live.
func lastSegment(rawURL string) string {
	if end := strings.IndexAny(rawURL, "?#"); end >= 0 {
		rawURL = rawURL[:end]
	}
	segments := strings.FieldsFunc(rawURL, func(r rune) bool { return r == '/' || r == '\\' })
	if len(segments) > 0 && strings.HasSuffix(segments[0], ":") {
		segments = segments[1:]
	}
	if len(segments) < 2 {
		return ""
	}
	segment, _, _ := strings.Cut(segments[len(segments)-1], ";")
	if decoded, err := url.PathUnescape(segment); err == nil {
		return decoded
	}
	return segment
}

// splitExtension takes a short run of ASCII letters and digits after the last
// dot as the extension, and returns it in lower case with its dot.
func splitExtension(name string) (stem, extension string) {
	const maxLength = 8
	dot := strings.LastIndexByte(name, '.')
	letters := name[dot+1:]
	odd := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if dot < 0 || letters == "" || len(letters) > maxLength || strings.ContainsFunc(letters, odd) {
		return name, ""
	}
	return name[:dot], strings.ToLower(name[dot:])
}

// safeName keeps letters, digits and a little punctuation, so that the name is
// one visible path element on any system, and never looks like a flag.
func safeName(text, fallback string) string {
	var name strings.Builder
	for _, r := range text {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '.' && r != '-' {
			r = '_'
		}
		if name.Len()+utf8.RuneLen(r) > maxNameBytes {
			break
		}
		name.WriteRune(r)
	}
	safe := strings.Trim(name.String(), ".-")
	switch {
	case safe == "":
		return fallback
	case isWindowsDevice(safe):
		return "_" + safe
	}
	return safe
}

func isWindowsDevice(name string) bool {
	base, _, _ := strings.Cut(strings.ToLower(name), ".")
	switch strings.TrimRight(base, "0123456789") {
	case "con", "prn", "aux", "nul", "com", "lpt":
		return true
	}
	return false
}
