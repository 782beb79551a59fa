package export

import (
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"strings"
)

// scanner checks JSON and finds the members of objects, without copying or decoding
// them. It is several times as quick as encoding/json, which would set the pace of
// every export. A method that returns false has found the text invalid.
type scanner struct {
	text []byte
	at   int
}

// object calls read for each member, which must take the member's value.
func (s *scanner) object(read func(key value) bool) bool {
	if !s.take('{') {
		return false
	}
	for first := true; !s.take('}'); first = false {
		if !first && !s.take(',') || s.peek() != '"' {
			return false
		}
		if key, ok := s.value(); !ok || !s.take(':') || !read(key) {
			return false
		}
	}
	return true
}

func (s *scanner) value() (_ value, ok bool) {
	first := s.peek()
	start := s.at
	switch first {
	case '"':
		ok = s.quoted()
	case '{', '[':
		ok = s.nested() && json.Valid(s.text[start:s.at])
	case 't':
		ok = s.word("true")
	case 'f':
		ok = s.word("false")
	case 'n':
		ok = s.word("null")
	default:
		ok = s.number()
	}
	return s.text[start:s.at], ok
}

// ended reports whether only white space is left.
func (s *scanner) ended() bool { return s.peek() == 0 && s.at == len(s.text) }

// peek passes over white space, and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// take takes c, after any white space.
func (s *scanner) take(c byte) bool { return s.peek() == c && s.is(c) }

// is takes c if it is the very next byte.
func (s *scanner) is(c byte) bool {
	found := s.at < len(s.text) && s.text[s.at] == c
	if found {
		s.at++
	}
	return found
}

func (s *scanner) word(word string) bool {
	found := len(s.text)-s.at >= len(word) && string(s.text[s.at:s.at+len(word)]) == word
	if found {
		s.at += len(word)
	}
	return found
}

func (s *scanner) number() bool {
	s.is('-')
	if !s.is('0') && !s.digits() || s.is('.') && !s.digits() {
		return false
	}
	if s.is('e') || s.is('E') {
		_ = s.is('+') || s.is('-')
		return s.digits()
	}
	return true
}

func (s *scanner) digits() bool {
	start := s.at
	for s.at < len(s.text) && isDigit(s.text[s.at]) {
		s.at++
	}
	return s.at > start
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (s *scanner) quoted() bool {
	for s.at++; ; {
		s.at += plainBytes(s.text[s.at:])
		if s.is('"') {
			return true
		}
		if !s.is('\\') || !s.escape() {
			return false
		}
	}
}

// escape takes what follows a backslash.
func (s *scanner) escape() bool {
	allowed, count := `"\/bfnrt`, 1
	if s.is('u') {
		allowed, count = "0123456789abcdefABCDEF", 4
	}
	for range count {
		if s.at == len(s.text) || strings.IndexByte(allowed, s.text[s.at]) < 0 {
			return false
		}
		s.at++
	}
	return true
}

// nested finds the end of an array or an object, and checks only its strings.
func (s *scanner) nested() bool {
	for depth := 0; s.at < len(s.text); {
		switch s.text[s.at] {
		case '"':
			if !s.quoted() {
				return false
			}
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if s.at++; depth == 0 {
			return true
		}
	}
	return false
}

// plainBytes counts the bytes before the first quote, backslash or control character.
func plainBytes(text []byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(text); n += 8 {
		// Each subtraction sets the top bit of the first ASCII byte that is too small for it.
		w := binary.LittleEndian.Uint64(text[n:])
		if found := ((w - ' '*ones) | (w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones)) &^ w & tops; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(text) && text[n] >= ' ' && text[n] != '"' && text[n] != '\\' {
		n++
	}
	return n
}
