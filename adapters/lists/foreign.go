package lists

import (
	"bytes"
	"net/http"
	"strings"
)

// foreignKind names the kind of file that begins with head, if that is plainly no list.
func foreignKind(head []byte) string {
	const zip, workbook = "PK\x03\x04", "a workbook or other office document (save the sheet as CSV)"
	has := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	if bytes.HasPrefix(head, []byte(zip)) && (has("[Content_Types]") || has("xl/") || has("_rels/") || has("docProps/") || has("opendocument")) {
		return workbook
	}
	for _, signature := range []struct {
		at          int
		magic, kind string
	}{
		{0, "\xd0\xcf\x11\xe0", workbook},
		{0, zip, "a zip archive or a workbook"},
		{0, "\x89PNG", "an image (PNG)"},
		{0, "\xff\xd8\xff", "an image (JPEG)"},
		{0, "GIF87a", "an image (GIF)"},
		{0, "GIF89a", "an image (GIF)"},
		{0, "II*\x00", "an image (TIFF)"},
		{0, "MM\x00*", "an image (TIFF)"},
		{0, "%PDF-", "a PDF document"},
		{0, `{\rtf`, "an RTF document (save it as plain text)"},
		{0, "\xfd7zXZ", "an xz archive (pipe it through xz -dc)"},
		{4, "1AY&SY", "a bzip2 archive (pipe it through bzip2 -dc)"},
		{0, "7z\xbc\xaf", "a 7z archive"},
		{0, "Rar!\x1a", "a RAR archive"},
		{257, "ustar\x00", "a tar archive"},
		{257, "ustar  \x00", "a tar archive"},
		{0, "WARC/1.", "a web archive"},
		{0, "SQLite format 3", "an SQLite database"},
		{0, "ARROW1\x00", "an Arrow file"},
		{0, "PARE\x00", "encrypted Parquet"},
		{0, "\x7fELF", "a program"},
	} {
		if bytes.HasPrefix(head[min(signature.at, len(head)):], []byte(signature.magic)) {
			return signature.kind
		}
	}
	return ""
}

// suspectKind is like foreignKind, but goes by signs that a list could also show.
func suspectKind(head []byte) string {
	controls := 0
	for _, b := range head {
		if isControl(b) {
			controls++
		}
	}
	mediaType, _, _ := strings.Cut(http.DetectContentType(head), ";")
	binary := controls > 2 && controls > len(head)/16
	switch {
	case binary && strings.HasPrefix(mediaType, "image/"):
		return "an image (" + mediaType + ")"
	case binary:
		return "binary data (" + mediaType + ")"
	case mediaType == "text/html", mediaType == "text/xml", bytes.HasPrefix(head, []byte("<svg")):
		return "an HTML or XML document"
	}
	return ""
}

func isControl(b byte) bool { return b < ' ' && strings.IndexByte("\t\n\r\f\x1b", b) < 0 }
