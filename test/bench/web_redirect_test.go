package bench_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/origin"
)

// BenchmarkWebCDNs has a fifth of the URLs redirect to three hosts. x-rate is the
// fastest one's rate over the configured.
func BenchmarkWebCDNs(b *testing.B) {
	const cdns = 3
	for b.Loop() {
		control := control(b)
		var w web
		w = startWeb(b, origin.Resolve, func(v origin.Visit, r *origin.Reply) {
			if _, cdn, moved := strings.Cut(v.Path, "?cdn="); moved {
				r.Location = w.Base("cdn"+cdn, int(cdn[0]-'0')) + "/" + v.Name + strings.TrimSuffix(v.Path, "?cdn="+cdn)
			}
		})
		urls := shuffled(w.sites(webNames))
		var others []string
		for i, url := range urls {
			if i%5 == 0 {
				urls[i] += fmt.Sprint("?cdn=", i%cdns)
			} else {
				others = append(others, url)
			}
		}
		compare(b, w.fetch(urls).timeFor(healthyShare, others, 4*control), control, 1.5)

		var fastest float64
		for i := range cdns {
			fastest = max(fastest, rateOf(w.times(fmt.Sprint("cdn", i)))/defaultRate)
		}
		// A request that is late on its way makes a short log look a little faster.
		b.ReportMetric(fastest, "x-rate")
		if fastest > 1.03 {
			b.Errorf("a CDN got %.2f times its rate", fastest)
		}
		w.checkRobots()
	}
}

// BenchmarkWebShortener has one host whose every URL redirects to another, 6% of
// which never answer. x-rate is its rate over the one that it is allowed.
func BenchmarkWebShortener(b *testing.B) {
	const seconds = 30
	for _, rate := range []int{defaultRate, 20} {
		b.Run(fmt.Sprint("rate-", rate), func(b *testing.B) {
			for b.Loop() {
				var w web
				w = startWeb(b, origin.Resolve, func(v origin.Visit, r *origin.Reply) {
					var page int
					if _, err := fmt.Sscanf(v.Path, "/page%d.txt", &page); err == nil {
						r.Location = w.Base(fmt.Sprint("site", page), page%webAddresses) + "/target"
						if page%16 == 0 {
							r.Location = w.Base(fmt.Sprint("silent", page), page%webAddresses) + "/target"
						}
					}
					r.Silence = strings.HasPrefix(v.Name, "silent")
				})
				urls := origin.List(w.Base("short", 0), 2*seconds*rate)
				w.fetch(urls, "--host-rate", fmt.Sprint(origin.Name("short", 0), ".", origin.Domain, "=", rate)).start().toTheEnd(seconds * time.Second)
				share := float64(len(w.times("short"))) / seconds / float64(rate)
				b.ReportMetric(share, "x-rate")
				if share < 0.8 {
					b.Errorf("the shortener ran at %.2f of its rate", share)
				}
				w.checkRobots()
			}
		})
	}
}
