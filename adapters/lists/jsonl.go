package lists

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
)

// maxDepth keeps a result within what common JSON readers take.
const maxDepth = 64

// jsonReader reads a JSON object, or a URL as a JSON string, from each line.
type jsonReader struct {
	lines *lineReader
	key   string
	// keepURL puts the URL's member in meta too.
	keepURL bool
	meta    metajson.Object
}

func (r *jsonReader) Next() (Row, error) {
	for {
		l, err := r.lines.next()
		if err != nil {
			return Row{}, err
		}
		if l.bad != nil {
			return *l.bad, nil
		}
		text := l.content()
		if len(text) == 0 || bytes.HasPrefix(text, []byte("// ")) {
			continue
		}
		if url, ok := stringValue(text); ok {
			return Row{URL: url, Line: l.number}, nil
		}
		members, problem := parseObject(text)
		if problem != "" {
			return badRow(text, l.number, problem), nil
		}
		if slices.ContainsFunc(members, func(m Member) bool { return !isEmptyValue(m.Value) }) {
			return r.row(members, text, l.number), nil
		}
	}
}

func (r *jsonReader) row(members []Member, text []byte, line int) Row {
	at := slices.IndexFunc(members, func(m Member) bool { return m.Key == r.key })
	if at < 0 {
		at = slices.IndexFunc(members, func(m Member) bool { return m.Resembles(r.key) })
	}
	row := Row{Line: line}
	for i, m := range members {
		if i != at || r.keepURL {
			r.meta.Key(m.Key)
			r.meta.JSON = append(r.meta.JSON, m.Value...)
		}
		if i != at {
			continue
		}
		if url, ok := stringValue(m.Value); ok || isEmptyValue(m.Value) {
			row.URL = url
		} else {
			row = badRow(text, line, "the URL is not a string")
		}
	}
	row.Meta = r.meta.Take()
	return row
}

// stringValue returns the text of a JSON string, without padding.
func stringValue(value []byte) (string, bool) {
	if len(value) == 0 || value[0] != '"' || !json.Valid(value) {
		return "", false
	}
	return strings.TrimSpace(unquote(value)), true
}

// unquote returns the text of a valid JSON string.
func unquote(quoted []byte) string {
	var text string
	if bytes.IndexByte(quoted, '\\') >= 0 && json.Unmarshal(quoted, &text) == nil {
		return text
	}
	return string(quoted[1 : len(quoted)-1])
}

// parseObject returns an object's members in order. Values are compact, with strings
// as metajson.AppendString writes them and numbers as they were written.
func parseObject(text []byte) (members []Member, problem string) {
	if !json.Valid(text) {
		if text = quoteNonFinite(text); !json.Valid(text) {
			return nil, "the row is not valid JSON"
		}
	}
	if text[0] != '{' {
		return nil, "the row is not a JSON object"
	}
	members, deepest := splitObject(text)
	if deepest > maxDepth {
		return nil, "the row's values are nested too deeply"
	}
	return members, ""
}

// splitObject returns the members of a valid object, and how deeply their values nest.
func splitObject(text []byte) (members []Member, deepest int) {
	var (
		out          = make([]byte, 0, len(text))
		key          string
		start, depth int
	)
	for i := 1; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			end := stringEnd(text, i)
			if quoted := text[i:end]; bytes.IndexByte(quoted, '\\') < 0 {
				out = append(out, quoted...)
			} else {
				out = metajson.AppendString(out, unquote(quoted))
			}
			i = end - 1
		case b <= ' ':
		case depth == 0 && b == ':':
			key, start = unquote(out[start:]), len(out)
		case depth == 0 && (b == ',' || b == '}'):
			if start < len(out) {
				members, start = append(members, Member{key, out[start:]}), len(out)
			}
		default:
			depth += count(b == '{' || b == '[') - count(b == '}' || b == ']')
			out, deepest = append(out, b), max(deepest, depth)
		}
	}
	return members, deepest
}

// stringEnd returns the index after the string that begins at text[start].
func stringEnd(text []byte, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

// quoteNonFinite makes strings of NaN and the infinities, which Python writes bare.
func quoteNonFinite(text []byte) (out []byte) {
	quoter := strings.NewReplacer("NaN", `"NaN"`, "-Infinity", `"-Infinity"`, "Infinity", `"Infinity"`)
	for len(text) > 0 {
		start := bytes.IndexByte(text, '"')
		if start < 0 {
			start = len(text)
		}
		end := stringEnd(text, start)
		out = append(append(out, quoter.Replace(string(text[:start]))...), text[start:end]...)
		text = text[end:]
	}
	return out
}
