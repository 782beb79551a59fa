package results

import (
	"testing"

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
