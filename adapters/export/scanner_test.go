package export

import (
	"bytes"
	"encoding/json"
	"maps"
	"testing"
	"unicode/utf8"
)

func FuzzScannerAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` { "a" : -0.5e+3 , "b":[{"c":"]}"}],"d":null,"e":true } `, `{"a long key, with é":"\u00e9\ud800\"\\\/ and more"}`,
		`{"a":01}`, `{"a":1.}`, `{"a":-}`, `{"a":1,}`, `{,}`, `{"a"}`, `{1:2}`, `{"a":tru}`, `{"a":[}]}`, `{"a":"\x"}`, `{"a":"\u12"}`,
		"{\"a\":\"eight by\ttes and more\"}", `{"a":"open`, "{}\x00", `{}{}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !utf8.Valid(text) {
			t.Skip("a row mends its text first")
		}
		var want map[string]json.RawMessage
		valid := json.Unmarshal(text, &want) == nil && want != nil

		s, got := scanner{text: text}, map[string]value{}
		read := s.object(func(key value) bool {
			v, ok := s.value()
			got[string(key.text())] = v
			return ok
		}) && s.ended()
		if read != valid || valid && !maps.EqualFunc(got, want, func(a value, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
			t.Errorf("%q: got %v %q, want %v %q", text, read, got, valid, want)
		}
	})
}
