package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/origin"
)

// BenchmarkSortedByHost downloads the list that stalls a downloader with one
// queue. x-least is the whole process's time over the least that the rate
// allows, robots.txt aside; the target is 1.10. ms-lead is [origin.Log.Lead].
func BenchmarkSortedByHost(b *testing.B) {
	const (
		hosts, long, short = 300, 100, 20
		rate               = 10
		latency            = 80 * time.Millisecond
		interval           = time.Second / rate
		least              = (long-1)*interval + latency
	)
	var elapsed, lead time.Duration
	for b.Loop() {
		farm, user := origin.Start(b, hosts, origin.Pages(latency)), newUser(b)
		var urls []string
		for i, base := range farm.URLs {
			count := short
			if i%10 == 9 { // a long host comes last, which is the worst place
				count = long
			}
			urls = append(urls, origin.List(base, count)...)
		}

		exit := user.Run("fetch", user.WriteList("urls.txt", urls), "--out", "out", "--allow-private", "--rate", fmt.Sprint(rate)).Expect(0)

		user.Output("out").AllOK(urls, origin.Body)
		user.Output("out").CheckFiles()
		elapsed += exit.Elapsed
		lead = max(lead, farm.Requests().Lead(rate))
	}
	// Less than one interval is put down to requests delayed on their way.
	if lead >= interval {
		b.Errorf("the rate was broken: a host's requests ran %s ahead of it", lead)
	}
	mean := elapsed / time.Duration(b.N)
	b.ReportMetric(float64(mean), "ns/op")
	b.ReportMetric(float64(mean)/float64(least), "x-least")
	b.ReportMetric(lead.Seconds()*1000, "ms-lead")
}
