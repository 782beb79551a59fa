// Package bench_test measures the built binary against real servers on loopback:
//
//	go test ./test/bench -bench . -benchtime 1x
//
// To measure another build, such as an earlier release, add -program FILE.
package bench_test

import (
	"cmp"
	"flag"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
)

func TestMain(m *testing.M) {
	flag.String("program", "", "the urlflow binary to measure, in place of this checkout's")
	harness.Main(m)
}

func newUser(b *testing.B) *harness.User {
	user := harness.New(b)
	user.Program = cmp.Or(flag.Lookup("program").Value.String(), user.Program)
	return user
}
