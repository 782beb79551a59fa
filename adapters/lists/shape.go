package lists

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// shape is what a cell of a list of paths looks like.
type shape int

const (
	shapeEmpty shape = iota
	shapeNumber
	shapeDigest
	shapeWords  // as a name, a caption or LICENSE
	shapeNested // as blobs/one, but also as text/plain
	shapeFile   // it has an extension, or is a URL
)

func shapeOf(text string) shape {
	switch {
	case text == "":
		return shapeEmpty
	case hasScheme(text), hasExtension(text):
		return shapeFile
	case isDigest(text[strings.IndexByte(text, ':')+1:]):
		return shapeDigest
	case isNumber(text):
		return shapeNumber
	case strings.ContainsAny(text, `/\`) && strings.ContainsFunc(text, unicode.IsLetter):
		return shapeNested
	}
	return shapeWords
}

// hasExtension also knows the numbered volumes of an archive, such as a.7z.001.
func hasExtension(text string) bool {
	const longest = 10
	if volume := path.Ext(text); strings.Trim(volume, ".0123456789") == "" {
		text = strings.TrimSuffix(text, volume)
	}
	extension := strings.TrimPrefix(path.Ext(text), ".")
	return extension != "" && len(extension) <= longest && (isLetter(extension[0]) || extension == "7z") &&
		!strings.ContainsFunc(extension, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isDigest reports whether text is hex of the length of MD5 or of one of the SHAs.
func isDigest(text string) bool {
	return slices.Contains([]int{32, 40, 56, 64, 96, 128}, len(text)) && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }

// has reports whether a cell has one of the shapes.
func (r record) has(shapes ...shape) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return slices.Contains(shapes, shapeOf(c.value)) })
}
