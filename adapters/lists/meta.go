package lists

import (
	"fmt"
	"strconv"
	"strings"
)

// object builds a row's Meta. Every format writes through it and appendString,
// so that equal values give equal bytes.
type object struct{ json []byte }

// key begins a member, whose value the caller appends.
func (o *object) key(name string) {
	if len(o.json) == 0 {
		o.json = append(o.json, '{')
	} else {
		o.json = append(o.json, ',')
	}
	o.json = append(appendString(o.json, name), ':')
}

// take returns the object, or "" if it has no members, and begins the next.
func (o *object) take() string {
	if len(o.json) == 0 {
		return ""
	}
	closed := append(o.json, '}')
	o.json = closed[:0]
	return string(closed)
}

// appendString writes text as a JSON string, with no escapes but those that JSON needs.
func appendString(json []byte, text string) []byte {
	text = strings.ToValidUTF8(text, "\ufffd")
	json = append(json, '"')
	for i := range len(text) {
		switch b := text[i]; {
		case b == '"', b == '\\':
			json = append(json, '\\', b)
		case b >= ' ':
			json = append(json, b)
		case b == '\n':
			json = append(json, `\n`...)
		case b == '\t':
			json = append(json, `\t`...)
		default:
			json = fmt.Appendf(json, `\u%04x`, b)
		}
	}
	return append(json, '"')
}

// isEmptyValue reports whether a JSON value stands for an empty cell.
func isEmptyValue(json []byte) bool { return string(json) == "null" || string(json) == `""` }

// unnamed is the key of the column at index i if it has no name.
func unnamed(i int) string { return "column_" + strconv.Itoa(i+1) }

// distinct numbers the names that repeat, so that no column hides another.
func distinct(names []string) []string {
	keys, uses := make([]string, len(names)), make(map[string]int, len(names))
	for i, name := range names {
		key := name
		for key != "" && uses[key] > 0 {
			uses[name]++
			key = name + "_" + strconv.Itoa(uses[name])
		}
		keys[i], uses[key] = key, 1
	}
	return keys
}
