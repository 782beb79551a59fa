package results

import (
	"bytes"
	"strconv"
	"time"
	"unicode/utf8"
)

// Append adds the line's JSON and a newline to text. It writes what encoding/json
// would, in a fraction of the time. Meta must be compact JSON.
func (l *Line) Append(text []byte) []byte {
	o := object(appendString(append(text, `{"url":`...), l.URL))
	o.text("host", l.Host)
	o = appendString(o.key("outcome"), string(l.Outcome))
	o.count("status", l.Status)
	o.text("final_url", l.FinalURL)
	o.text("content_type", l.ContentType)
	o.text("etag", l.ETag)
	o.text("last_modified", l.LastModified)
	o.count("attempts", l.Attempts)
	if !l.FetchedAt.IsZero() {
		o = append(l.FetchedAt.AppendFormat(append(o.key("fetched_at"), '"'), time.RFC3339Nano), '"')
	}
	o.number("duration_ms", l.DurationMS)
	o.text("error", l.Error)
	o.number("size", l.Size)
	o.text("sha256", l.SHA256)
	o.text("path", l.Path)
	o.number("offset", l.Offset)
	if len(l.Meta) > 0 {
		o = append(o.key("meta"), l.Meta...)
	}
	return append(o, "}\n"...)
}

// object is a JSON object that has its first field. Its methods leave out what does not apply.
type object []byte

func (o *object) key(name string) []byte {
	return append(append(append(*o, `,"`...), name...), `":`...)
}

func (o *object) text(name, value string) {
	if value != "" {
		*o = appendString(o.key(name), value)
	}
}

func (o *object) count(name string, value int) {
	if value != 0 {
		*o = strconv.AppendInt(o.key(name), int64(value), 10)
	}
}

func (o *object) number(name string, value *int64) {
	if value != nil {
		*o = strconv.AppendInt(o.key(name), *value, 10)
	}
}

// appendString leaves to encoding/json any text that needs more escapes than an ETag's quotes.
func appendString(text []byte, value string) []byte {
	start, copied := len(text), 0
	text = append(text, '"')
	for i := range len(value) {
		switch c := value[i]; {
		case c == '"':
			text, copied = append(append(text, value[copied:i]...), '\\'), i
		case c < ' ' || c >= utf8.RuneSelf || c == '\\':
			out := bytes.NewBuffer(text[:start])
			_ = NewEncoder(out).Encode(value) // a string always encodes
			return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
		}
	}
	return append(append(text, value[copied:]...), '"')
}
