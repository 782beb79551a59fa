// Package e2e_test drives the built binary against real servers on loopback.
package e2e_test

import (
	"testing"

	"github.com/urlflow/urlflow/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// fetch is the command that downloads from the test's origins into "out", unpaced.
func fetch(args ...string) []string {
	return append([]string{"fetch", "--out", "out", "--allow-private", "--rate", "0"}, args...)
}
