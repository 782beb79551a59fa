package answer

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/httpfetch/internal/decode"
)

// OwnPacking returns the coding that is the format of the file itself, as gzip is of
// x.tar.gz, or none. Servers often name it in Content-Encoding as well. final is the path
// and query that gave the file, and first that from which redirects led there.
func OwnPacking(header http.Header, final, first string) decode.Coding {
	kind := mediaType(header)
	switch strings.Replace(kind, "/x-", "/", 1) {
	case "application/gzip", "application/gunzip", "application/gzipped", "application/gzip-compressed",
		"application/tgz", "application/compressed-tar", "application/gtar-compressed", "application/tar+gzip":
		return decode.Gzip
	case "application/zstd", "application/zstd-compressed-tar", "application/tar+zstd":
		return decode.Zstd
	case "application/brotli":
		return decode.Brotli
	case "text/html", "application/xhtml+xml":
		return "" // a page about the file
	}

	file, _, _ := strings.Cut(final, "?")
	names := []string{attachmentName(header), file}
	// Weaker hints count only where the type names nothing else that the body could be.
	vague := kind == "" || strings.HasSuffix(kind, "/octet-stream") || strings.HasSuffix(kind, "/x-tar")
	if vague {
		names = append(names, strings.FieldsFunc(final+"?"+first, func(r rune) bool { return r == '?' || r == '&' })...)
	}
	for _, name := range names {
		if name = strings.ToLower(name); strings.HasSuffix(kind, "json") && !strings.Contains(path.Base(name), "json") {
			continue // an API's answer about the file
		}
		switch extension := path.Ext(name); {
		case slices.Contains([]string{".gz", ".gzip", ".tgz", ".svgz"}, extension):
			return decode.Gzip
		case slices.Contains([]string{".zst", ".zstd", ".tzst"}, extension):
			return decode.Zstd
		case extension == ".br" && vague: // more often it ends a Brazilian domain
			return decode.Brotli
		}
	}
	return ""
}

// attachmentName is the last part of Content-Disposition that gives a name. Servers seldom
// quote it as they should, and only its end matters.
func attachmentName(header http.Header) (name string) {
	for parameter := range strings.SplitSeq(strings.ToLower(header.Get("Content-Disposition")), ";") {
		if key, value, _ := strings.Cut(parameter, "="); strings.HasPrefix(strings.TrimSpace(key), "filename") {
			name = strings.Trim(value, ` "'`)
		}
	}
	return name
}

func mediaType(header http.Header) string {
	kind, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(kind))
}
