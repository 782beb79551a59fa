//go:build !linux

package origin

import "testing"

// StartDeaf skips the test: only on Linux does a full queue make a port silent.
func StartDeaf(tb testing.TB, _ string, _ int) string {
	tb.Skip("this system has no port that never accepts")
	return ""
}
