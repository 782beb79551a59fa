package bench_test

import (
	"os"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/origin"
)

// BenchmarkInterrupt is the time from Ctrl-C to the exit, with a long queue,
// fresh results to commit and hundreds of stalled bodies. The target is 2 s.
func BenchmarkInterrupt(b *testing.B) {
	const hosts, perHost, served = 200, 500, 2000
	var elapsed time.Duration
	for b.Loop() {
		gate := origin.NewGate(served)
		farm, user := origin.Start(b, hosts, gate), newUser(b)
		p := user.Start("fetch", user.WriteList("urls.txt", farm.List(perHost)), "--allow-private", "--rate", "0")
		p.Await("the bodies to stall", func() bool { return gate.Stalled() >= hosts })

		began := time.Now()
		p.Signal(os.Interrupt)
		p.Wait().Expect(130)
		elapsed += time.Since(began)
	}
	b.ReportMetric(float64(elapsed)/float64(b.N), "ns/op")
}
