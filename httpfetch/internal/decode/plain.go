package decode

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// sniffBytes is how much of a body tells its type.
	sniffBytes = 512
	// One packed byte in ten is a control character, so only a stream under shortBytes may have none.
	shortBytes = 128
)

// isKnownFile reports whether a sample begins as a well-known type of file does.
func isKnownFile(sample []byte) bool {
	// Text has that type for want of another, unless it has a byte-order mark.
	if kind := http.DetectContentType(sample); kind != "application/octet-stream" && kind != "text/plain; charset=utf-8" {
		return true
	}
	at := func(offset int, signatures ...string) bool {
		return offset < len(sample) && slices.ContainsFunc(signatures, func(s string) bool { return bytes.HasPrefix(sample[offset:], []byte(s)) })
	}
	return at(257, "ustar") || at(4, "ftyp", "JXL ") || at(0,
		zstdSignature, "\xfd7zXZ", "BZh", "7z\xbc\xaf", "\x04\x22\x4d\x18", // packed files
		"II*\x00", "MM\x00*", "8BPS", "RIFF", "fLaC", "\xff\xfb", // pictures and sound
		"\xd0\xcf\x11\xe0", "PAR1", "SQLite", "\x89HDF", "\x93NUMPY", // documents and data
		"\x7fELF", "MZ\x90", "!<arch>", // programs
		"\ufeff", "\x1b$)C", // text
	)
}

// isUnicode reports whether a sample is text in UTF-8, or Latin text in UTF-16.
func isUnicode(sample []byte) bool {
	start := sample[:min(len(sample), sniffBytes)]
	if len(start) == sniffBytes {
		// It may end inside a character.
		start = bytes.TrimRightFunc(start, func(r rune) bool { return r == utf8.RuneError })
	}
	if len(start) == 0 || !utf8.Valid(start) {
		return false
	}
	zeros := bytes.Count(start, []byte{0})
	if zeros > 1 && zeros == len(start)/2 {
		start = bytes.ReplaceAll(start, []byte{0}, nil)
	}
	return !hasControls(start)
}

// isLegacyText reports whether a sample is text in a charset that extends ASCII.
func isLegacyText(sample []byte) bool {
	if hasControls(sample) {
		return false
	}
	if len(sample) >= shortBytes {
		return true
	}
	// Every second packed byte goes into ASCII or out of it, which text does seldom.
	changes := 0
	for i := 1; i < len(sample); i++ {
		if (sample[i] < utf8.RuneSelf) != (sample[i-1] < utf8.RuneSelf) {
			changes++
		}
	}
	return changes <= 1+len(sample)/4
}

func hasControls(sample []byte) bool {
	return slices.ContainsFunc(sample[:min(len(sample), sniffBytes)], func(c byte) bool {
		return c < ' ' && strings.IndexByte("\t\n\f\r\x1b", c) < 0
	})
}
