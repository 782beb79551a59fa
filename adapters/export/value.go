package export

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// value is the text of a valid JSON value, or nil for one that is missing.
type value []byte

func (v value) isNull() bool { return v == nil || v[0] == 'n' }

// text returns a string without its quotes and escapes, and any other value as it is.
func (v value) text() []byte {
	if len(v) == 0 || v[0] != '"' {
		return v
	}
	inner := v[1 : len(v)-1]
	if bytes.IndexByte(inner, '\\') < 0 {
		return inner
	}
	return v.unescaped()
}

func (v value) unescaped() []byte {
	var text string
	_ = json.Unmarshal(v, &text) // it is valid
	return []byte(text)
}

func (v value) boolean() (bool, error)    { return strconv.ParseBool(string(v)) }
func (v value) unsigned() (uint64, error) { return strconv.ParseUint(string(v), 10, 64) }

// integer is quicker than strconv for the short counts that fill results.
func (v value) integer() (n int64, _ error) {
	const safeDigits = 18
	for i, c := range v {
		if !isDigit(c) || i == safeDigits {
			return strconv.ParseInt(string(v), 10, 64)
		}
		n = 10*n + int64(c-'0')
	}
	return n, nil
}

// double reads the strings that stand for NaN and the infinities too.
func (v value) double() (float64, error) { return strconv.ParseFloat(string(v.text()), 64) }

func (v value) moment() (time.Time, error) {
	var t time.Time
	err := t.UnmarshalJSON(v)
	return t, err
}

// isExactDouble reports whether a number's digits can be had back from a double.
func (v value) isExactDouble() bool {
	const alwaysExact = 15
	if len(v) <= alwaysExact && !bytes.ContainsAny(v, "eE") {
		return true
	}
	f, err := v.double()
	if err != nil {
		return false
	}
	var buffer [32]byte
	if bytes.Equal(strconv.AppendFloat(buffer[:0], f, 'f', -1, 64), v) {
		return true // as nearly all are
	}
	// Some programs write more digits than the fewest that will do.
	digits := significant(string(v))
	return digits == significant(strconv.FormatFloat(f, 'e', -1, 64)) ||
		digits == significant(strconv.FormatFloat(f, 'e', len(digits)-1, 64))
}

// significant returns a number's digits from the first to the last that is not zero.
func significant(number string) string {
	if exponent := strings.IndexAny(number, "eE"); exponent >= 0 {
		number = number[:exponent]
	}
	return strings.Trim(strings.Replace(number, ".", "", 1), "-0")
}
