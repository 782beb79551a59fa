package yson

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// writer writes scalars and white space in one format.
type writer struct {
	format Format
	out    []byte
	depth  int
}

func (w *writer) bool(b bool) {
	switch {
	case w.format != FormatBinary:
		w.out = strconv.AppendBool(append(w.out, '%'), b)
	case b:
		w.out = append(w.out, binaryTrue)
	default:
		w.out = append(w.out, binaryFalse)
	}
}

func (w *writer) int(n int64) {
	if w.format == FormatBinary {
		w.out = binary.AppendVarint(append(w.out, binaryInt), n)
		return
	}
	w.out = strconv.AppendInt(w.out, n, 10)
}

func (w *writer) uint(n uint64) {
	if w.format == FormatBinary {
		w.out = binary.AppendUvarint(append(w.out, binaryUint), n)
		return
	}
	w.out = append(strconv.AppendUint(w.out, n, 10), 'u')
}

func (w *writer) float(f float64) {
	if w.format == FormatBinary {
		w.out = binary.LittleEndian.AppendUint64(append(w.out, binaryFloat), math.Float64bits(f))
		return
	}
	text := strconv.FormatFloat(f, 'g', -1, 64)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		text = "%" + strings.ToLower(strings.TrimPrefix(text, "+"))
	case !strings.ContainsAny(text, ".e"):
		text += ".0"
	}
	w.out = append(w.out, text...)
}

func (w *writer) string(s string) {
	if w.format == FormatBinary {
		w.out = append(binary.AppendVarint(append(w.out, binaryString), int64(len(s))), s...)
		return
	}
	w.out = append(w.out, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			w.out = append(w.out, '\\', c)
		case c < ' ' || c > '~':
			// Unlike a hexadecimal escape, three octal digits cannot run into what follows.
			w.out = fmt.Appendf(w.out, `\%03o`, c)
		default:
			w.out = append(w.out, c)
		}
	}
	w.out = append(w.out, '"')
}

func (w *writer) key(key string) {
	w.string(key)
	if w.format == FormatPretty {
		w.out = append(w.out, " = "...)
		return
	}
	w.out = append(w.out, '=')
}

func (w *writer) newLine() {
	if w.format == FormatPretty {
		w.out = append(append(w.out, '\n'), strings.Repeat("    ", w.depth)...)
	}
}
