package bench_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/flowsim"
	"github.com/urlflow/urlflow/test/origin"
)

// BenchmarkFlowBusyHosts runs a companion at Flow's own pace: one-second epochs
// and a clock in steps of 5 s. x-slowest and x-fastest are one host's requests a
// second, from its first to its last, over the configured rate; the target is
// 0.9 to 1. ms-lead is [origin.Log.Lead].
func BenchmarkFlowBusyHosts(b *testing.B) {
	const (
		hosts, perHost = 500, 80 // several times what one firing hands to a host
		rate           = 2
		interval       = time.Second / rate
	)
	slowest, fastest, lead := math.Inf(1), 0.0, time.Duration(0)
	for b.Loop() {
		farm := origin.Start(b, hosts, origin.Pages(80*time.Millisecond))
		w := flowsim.Start(b, flowsim.Options{
			Flags: []string{"--allow-private", "--rate", fmt.Sprint(rate), "--expected-hosts", fmt.Sprint(hosts)},
			Epoch: time.Second,
		})
		w.Patience = 5 * time.Minute

		w.Send(flowsim.Messages(farm.List(perHost)...)...)

		rows, right := w.Finish(), map[string]bool{}
		for _, row := range rows {
			if url := row.Text("url"); row["data"] == origin.Body(url) {
				right[url] = true
			}
		}
		if len(rows) != hosts*perHost || len(right) != len(rows) {
			b.Fatalf("%d URLs gave %d rows, with %d different right bodies", hosts*perHost, len(rows), len(right))
		}
		for _, log := range farm.Requests().ByHost() {
			gaps := len(log) - 1
			share := float64(gaps) / log[gaps].Time.Sub(log[0].Time).Seconds() / rate
			slowest, fastest = min(slowest, share), max(fastest, share)
		}
		lead = max(lead, farm.Requests().Lead(rate))
	}
	// Less than one interval is put down to requests delayed on their way.
	if lead >= interval {
		b.Errorf("the rate was broken: a host's requests ran %s ahead of it", lead)
	}
	if slowest < 0.9 {
		b.Errorf("a host got only %.3f of its rate", slowest)
	}
	b.ReportMetric(slowest, "x-slowest")
	b.ReportMetric(fastest, "x-fastest")
	b.ReportMetric(lead.Seconds()*1000, "ms-lead")
}
