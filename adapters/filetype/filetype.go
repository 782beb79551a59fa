// Package filetype tells what a body is. Its first bytes decide, and its label, the
// Content-Type, only says more where they leave room for that.
package filetype

import (
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// The media types that have rules of their own.
const (
	binary = "application/octet-stream"
	plain  = "text/plain"
	html   = "text/html"
	xml    = "text/xml"
	json   = "application/json"
	zip    = "application/zip"
	svg    = "image/svg+xml"
)

// Type is what a body was found to be.
type Type struct {
	// found is what the bytes show.
	found *mimetype.MIME
	// label is as the server wrote it, and empty unless the bytes allow it.
	label string
}

// Identify takes a body's first bytes, or all that it has.
func Identify(start []byte, contentType string) Type {
	t := Type{found: detect(start)}
	if label := essence(contentType); label != "" && allows(t.found, start, canonical(label)) {
		t.label = label
	}
	return t
}

// Extension returns the usual one for the type with its dot, or "" if it has none.
// It is not sure if the body may as well be of a format that has no mark of its own.
func (t Type) Extension() (extension string, sure bool) {
	name := nameOf(t.found)
	if label := canonical(t.label); isGuess(t.found) || isWrapper(name) && label != name {
		if labelled := mimetype.Lookup(label); labelled != nil {
			return labelled.Extension(), true
		}
	}
	switch {
	case isGuess(t.found):
		return ".txt", false
	case isA(t.found, "image/png"):
		return ".png", true // an animated one too
	}
	extension = t.found.Extension()
	return extension, extension != "" && name != zip
}

// names lists the media types that the body has, and the more general ones that those
// are built on, as a .docx is on a zip archive.
func (t Type) names() (own, wrappers []string) {
	own = []string{canonical(nameOf(t.found))}
	if t.label != "" {
		own = append(own, t.label, canonical(t.label))
	}
	if isGuess(t.found) {
		return append(own, plain), nil
	}
	for parent := t.found.Parent(); parent != nil; parent = parent.Parent() {
		switch name := nameOf(parent); {
		case name == plain:
			return own, wrappers // nobody who asks for text means a web page
		case name == "video/mp4" && !strings.HasPrefix(own[0], "video/"):
			// AVIF and M4A only share its framing.
		default:
			wrappers = append(wrappers, name)
		}
	}
	return own, wrappers
}

func nameOf(m *mimetype.MIME) string {
	name, _, _ := strings.Cut(m.String(), ";")
	return name
}

// isA reports whether m is that type, or a kind of it.
func isA(m *mimetype.MIME, name string) bool {
	return m != nil && (nameOf(m) == name || isA(m.Parent(), name))
}

// isGuess reports whether only the look of a text speaks for the type.
func isGuess(m *mimetype.MIME) bool {
	return slices.Contains([]string{plain, "text/csv", "text/tab-separated-values", "message/rfc822"}, nameOf(m))
}

// isWrapper reports whether many formats are of this type on the outside.
func isWrapper(name string) bool {
	return slices.Contains([]string{
		binary, xml, zip, "application/x-ole-storage", "application/ogg", "video/mp4",
	}, name)
}
