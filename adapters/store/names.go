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
	stem, extension := splitCompound(lastSegment(rawURL))
	return joinName(stem, id, extension)
}

// formerFileName is what format version 1 called the file, if that differs. A run of
// that time may have been killed after it wrote the file.
func formerFileName(rawURL string, id results.RowID) (name string, differs bool) {
	segment := lastSegment(rawURL)
	stem, last := splitExtension(segment)
	if _, all := splitCompound(segment); all == last || all == ".tar"+last {
		return "", false
	}
	return joinName(stem, id, last), true
}

func joinName(stem string, id results.RowID, extension string) string {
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
	case resemblesDevice(safe):
		return "_" + safe
	}
	return safe
}

// resemblesDevice takes in more than Windows does, and stays so because names are stored.
func resemblesDevice(name string) bool {
	base, _, _ := strings.Cut(strings.ToLower(name), ".")
	switch strings.TrimRight(base, "0123456789") {
	case "con", "prn", "aux", "nul", "com", "lpt":
		return true
	}
	return false
}
