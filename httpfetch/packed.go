package httpfetch

import (
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/urlflow/urlflow/httpfetch/internal/decode"
)

// ownPacking returns the coding that is the format of the file itself, as gzip is of
// x.tar.gz, or none. Servers often name it in Content-Encoding as well. resources
// are the paths, with their queries, by which the file was reached.
func ownPacking(header http.Header, resources ...string) decode.Coding {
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

	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	for _, name := range append([]string{disposition["filename"]}, resources...) {
		name, _, _ = strings.Cut(strings.ToLower(name), "?")
		if strings.HasSuffix(kind, "json") && !strings.Contains(path.Base(name), "json") {
			continue // an API's answer about the file
		}
		switch path.Ext(name) {
		case ".gz", ".gzip", ".tgz", ".svgz":
			return decode.Gzip
		case ".zst", ".zstd", ".tzst":
			return decode.Zstd
		case ".br":
			return decode.Brotli
		}
	}
	return ""
}

func mediaType(header http.Header) string {
	kind, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(kind))
}
