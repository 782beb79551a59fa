package results

import (
	"testing"

	"github.com/urlflow/urlflow/core"
)

func TestWithoutCredentials(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:p@ss@a.io/x@y": "https://a.io/x@y", "me:pw@a.io": "a.io", `HTTP:\\me@a.io`: `HTTP:\\a.io`,
		"http:me:pw@a.io/": "a.io/", "//me:pw@a.io": "//a.io", "a.io/?u=http://b@c": "a.io/?u=http://b@c", "": "",
	} {
		if got := WithoutCredentials(url); got != want {
			t.Errorf("%s became %s", url, got)
		}
	}
}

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
