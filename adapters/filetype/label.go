package filetype

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// essence is a media type in lower case, without its parameters. Of a header that a
// proxy has doubled it is the first.
func essence(contentType string) string {
	if end := strings.IndexAny(contentType, ";,"); end >= 0 {
		contentType = contentType[:end]
	}
	return strings.ToLower(strings.TrimSpace(contentType))
}

// canonical returns one name for all the names of a type.
func canonical(name string) string {
	switch name {
	case "image/jpeg", "image/jpg", "image/pjpeg", "image/jfif", "image/x-jpeg", "image/x-jpg":
		return "image/jpeg"
	case "image/png", "image/x-png":
		return "image/png"
	case "image/tif", "image/x-tiff":
		return "image/tiff"
	case "image/ico", "image/vnd.microsoft.icon":
		return "image/x-icon"
	case "image/svg":
		return svg
	case "audio/m4a", "audio/x-m4a":
		return "audio/mp4"
	case "audio/x-flac":
		return "audio/flac"
	case "audio/opus", "audio/vorbis":
		return "audio/ogg"
	case html, "application/xhtml+xml":
		return html
	case "text/json":
		return json
	case "application/jsonl", "application/jsonlines", "application/x-jsonlines", "application/ndjson":
		return "application/x-ndjson"
	case "application/csv", "text/x-csv", "text/comma-separated-values":
		return "text/csv"
	case "application/x-zstd":
		return "application/zstd"
	case "binary/octet-stream":
		return binary
	}
	if known := mimetype.Lookup(name); known != nil {
		return known.String()
	}
	return name
}

// allows reports whether a body with this start may be what its canonical label says.
func allows(found *mimetype.MIME, start []byte, label string) bool {
	name := canonical(nameOf(found))
	if label == name {
		return true
	}
	labelled := mimetype.Lookup(label)
	switch {
	case name == binary:
		// A type that has a mark would have been found.
		return labelled == nil && !strings.HasSuffix(label, "/*") || !isMedia(label) && isA(labelled, plain) && isNearlyText(start)
	case !isA(found, plain):
		return isWrapper(name) && !strings.HasPrefix(label, "image/") &&
			(isA(labelled, name) || name == zip && strings.HasSuffix(label, "+zip"))
	case isMedia(label) || labelled != nil && !isA(labelled, plain):
		return false // what an error page is most often called
	case name == html || name == svg:
		return label == "text/markdown"
	case isA(found, xml):
		return strings.HasSuffix(label, "xml")
	case strings.Contains(name, "json"):
		return strings.Contains(label, "json") || label == plain
	case isA(labelled, json):
		// Many writers break the grammar, as with NaN, but not at the start.
		return bytes.IndexAny(bytes.TrimLeft(start, "\ufeff \t\r\n"), `{["`) == 0
	}
	return true
}

// isMedia reports whether the type is of a family that no ordinary text belongs to.
func isMedia(name string) bool {
	family, _, _ := strings.Cut(name, "/")
	return slices.Contains([]string{"image", "audio", "video", "font"}, family)
}

// isNearlyText allows for stray control characters. Random bytes have ten in a hundred.
func isNearlyText(start []byte) bool {
	controls := 0
	for _, b := range start {
		if isControl(b) {
			controls++
		}
	}
	return controls <= len(start)/50
}
