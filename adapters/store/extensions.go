package store

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/urlflow/urlflow/adapters/filetype"
)

// splitExtension takes a short run of ASCII letters and digits after the last
// dot as the extension, and returns it in lower case with its dot.
func splitExtension(name string) (stem, extension string) {
	const maxLength = 8
	dot := strings.LastIndexByte(name, '.')
	letters := name[dot+1:]
	if dot < 0 || letters == "" || len(letters) > maxLength || strings.ContainsFunc(letters, isNotAlphanumeric) {
		return name, ""
	}
	return name[:dot], strings.ToLower(name[dot:])
}

func isNotAlphanumeric(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// splitCompound is splitExtension, but keeps with a compressor's extension the one
// before it, unless that is a piece of a version or a date.
func splitCompound(name string) (stem, extension string) {
	stem, extension = splitExtension(name)
	if rest, inner := splitExtension(stem); inner == ".tar" || isCompressor(extension) && inner != "" && unicode.IsLetter(rune(inner[1])) {
		return rest, inner + extension
	}
	return stem, extension
}

func isCompressor(extension string) bool {
	return slices.Contains([]string{".gz", ".bgz", ".bz2", ".xz", ".zst", ".zstd", ".lz", ".lz4", ".lzma", ".lzo", ".br", ".sz", ".z"}, extension)
}

// isTelling reports whether the extension is of a common format that shows in a body's
// first bytes. A reader would fail on other bytes under it.
func isTelling(extension string) bool {
	return slices.Contains([]string{
		".jpg", ".jpeg", ".jfif", ".png", ".gif", ".webp", ".avif", ".heic", ".jxl", ".jp2", ".bmp", ".tif", ".tiff", ".ico", ".svg",
		".pbm", ".pgm", ".ppm", ".mp4", ".m4a", ".mov", ".webm", ".mkv", ".avi", ".mp3", ".wav", ".flac", ".ogg", ".opus",
		".pdf", ".txt", ".json", ".gz", ".tgz", ".bz2", ".xz", ".zst",
	}, path.Ext(extension))
}

// sampleExtension picks a reader's decoder, so the body's type counts for more than its URL.
func sampleExtension(body filetype.Type, rawURL string) string {
	extension, sure := body.Extension()
	if _, named := splitCompound(lastSegment(rawURL)); named != "" && (refines(named, extension) || !sure && !isTelling(named)) {
		extension = named
	}
	for part := range strings.SplitSeq(extension, ".") {
		if slices.Contains([]string{"pkl", "pickle", "pyd", "pth", "pt"}, part) {
			return ".bin" // a reader would unpickle those, and so run a stranger's code
		}
	}
	return cmp.Or(extension, ".bin")
}

// refines reports whether a URL's extension agrees with what was found, and says more.
func refines(named, found string) bool {
	switch found {
	case ".json", ".ndjson":
		return named == ".jsonl" || named == ".ndjson" // a long first line hides the others
	case ".gz":
		return named == ".tgz" || path.Ext(named) == found
	}
	return isCompressor(found) && path.Ext(named) == found
}
