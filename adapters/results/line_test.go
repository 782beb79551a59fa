package results

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
)

func TestTransient(t *testing.T) {
	for status, want := range map[int]bool{404: false, 408: true, 429: true, 499: false, 500: true, 599: true, 999: false} {
		if got := (&Line{Outcome: core.HTTPError, Status: status}).Transient(); got != want {
			t.Errorf("status %d: %v", status, got)
		}
	}
	if (&Line{Outcome: core.TLSError, Status: 503}).Transient() || !(&Line{Outcome: core.HostDown}).Transient() {
		t.Error("the outcome does not decide")
	}
}

func TestAppendWritesWhatEncodingJSONWould(t *testing.T) {
	lines := []Line{{}}
	for _, text := range []string{"a<b>&c", `W/"a""b"`, `"a"é`, `"\`, "\x00\n\x7f", "é\u2028", "\xff"} {
		lines = append(lines, Line{
			URL: text, Host: text, Outcome: core.OK, Status: 200, FinalURL: text, ContentType: text, ETag: text, LastModified: text, Attempts: 2,
			FetchedAt: time.Unix(1e9, 12e7).UTC(), DurationMS: new(int64), Error: text, Size: new(int64(5)), SHA256: text,
			Path: text, Offset: new(int64), Meta: []byte(`{"a":[1,"<"]}`),
		})
	}
	for field, value := range reflect.ValueOf(lines[1]).Fields() {
		if value.IsZero() {
			t.Errorf("%s is not tested", field.Name)
		}
	}
	for _, line := range lines {
		want := bytes.NewBufferString("before")
		if err := NewEncoder(want).Encode(line); err != nil || string(line.Append([]byte("before"))) != want.String() {
			t.Errorf("got %s, want %s (%v)", line.Append(nil), want, err)
		}
	}
}
