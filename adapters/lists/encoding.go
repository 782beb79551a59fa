package lists

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	byteOrderMark   = "\ufeff"
	problemEncoding = "the text is neither UTF-8 nor Western European: name its code page with --encoding, such as windows-1251 or shift_jis"
)

// encodingOf returns the encoding that head shows or, failing that, the one named.
// Without either it returns nil, and each line is left to [toUTF8].
func encodingOf(head []byte, name string) encoding.Encoding {
	begins := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	// Without a mark, UTF-16 shows in the zero halves of its first characters.
	zeroHalves := func(at int) bool {
		return len(head) >= 6 && head[at]|head[at+2]|head[at+4] == 0 && min(head[1-at], head[3-at], head[5-at]) >= '\t'
	}
	switch {
	case begins(byteOrderMark):
		return unicode.UTF8BOM
	case begins("\xff\xfe\x00\x00"), begins("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case begins("\xff\xfe"), begins("\xfe\xff"), zeroHalves(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case zeroHalves(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	named, _ := htmlindex.Get(name) // a name was checked with the options, and none gives nil
	return named
}

// decode returns head and r as UTF-8, if their encoding is known.
func decode(head []byte, r io.Reader, name string) ([]byte, io.Reader, error) {
	known := encodingOf(head, name)
	if known == nil {
		return head, r, nil
	}
	head, err := known.NewDecoder().Bytes(head)
	return head, known.NewDecoder().Reader(r), err
}

// toUTF8 reads a line that is not valid UTF-8 as Windows-1252, unless it is mostly
// UTF-8. It reports false for whole words outside ASCII: those are of another
// script, and nothing tells in which code page.
func toUTF8(text []byte) ([]byte, bool) {
	const word = 4
	var whole, broken, run, longestRun int
	for rest := text; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		switch {
		case r < utf8.RuneSelf || r == utf8.RuneError && text[len(text)-len(rest)-1] == '\xa0':
			run = 0 // no-break spaces pad Western text
			continue
		case size == 1:
			broken++
		default:
			whole++
		}
		run += size
		longestRun = max(longestRun, run)
	}
	if whole > broken {
		return bytes.ToValidUTF8(text, []byte("\ufffd")), true
	}
	western, err := charmap.Windows1252.NewDecoder().Bytes(text)
	return western, err == nil && longestRun < word
}
