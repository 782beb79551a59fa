package flow_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/flowsim"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func wantAllOK(t *testing.T, rows []flowsim.Row, urls []string) {
	t.Helper()
	for _, row := range oneEach(t, rows, urls) {
		if row["outcome"] != "ok" {
			t.Fatalf("got %s", brief(row))
		}
	}
}

func TestAHostThatIsAwayIsWaitedForAndADeadOneGivenUp(t *testing.T) {
	t.Parallel()
	var visits, failures atomic.Int64
	web := origin.StartWeb(t, 1, func(v origin.Visit) origin.Reply {
		return origin.Reply{Reset: strings.HasPrefix(v.Name, "dead") || visits.Add(1) > 50 && failures.Add(1) <= 7}
	})
	w := flowsim.Start(t, quick("--dns", origin.StartDNS(t, origin.Resolve).Addr, "--retries", "1", "--max-pause", "10s"))
	away, dead := origin.List(web.Base("away", 0), 300), origin.List(web.Base("dead", 0), 300)

	w.Send(flowsim.Messages(append(away, dead...)...)...)

	outcomes := map[string]int{}
	for url, row := range oneEach(t, w.Finish(), append(away, dead...)) {
		outcomes[url[len("http://"):][:4]+" "+row.Text("outcome")]++
	}
	if outcomes["away ok"] != 300 || outcomes["dead connect_error"]+outcomes["dead host_down"] != 300 || outcomes["dead host_down"] < 250 {
		t.Errorf("got %v", outcomes)
	}
}

func TestURLsWaitInTheStateForACDNAndAnAddress(t *testing.T) {
	t.Parallel()
	var cdn atomic.Pointer[string]
	web := origin.StartWeb(t, 2, func(v origin.Visit) origin.Reply {
		if v.Path == "/moved" {
			return origin.Reply{Location: *cdn.Load() + "/" + v.Name}
		}
		return origin.Reply{}
	})
	cdn.Store(new(web.Base("cdn", 1)))
	const sites, cdnRate = 300, 40
	w := flowsim.Start(t, quick("--dns", origin.StartDNS(t, origin.Resolve).Addr, "--address-rate", "200",
		"--host-rate", fmt.Sprint(origin.Name("cdn", 1), ".", origin.Domain, "=", cdnRate)))
	var urls []string
	for i := range sites {
		urls = append(urls, web.Base(fmt.Sprint("site", i), 0)+"/moved")
	}
	began := time.Now()

	w.Send(flowsim.Messages(urls...)...)

	wantAllOK(t, w.Finish(), urls)
	rates, seen := [2]int{200, cdnRate}, [2]int{}
	for _, v := range web.Visits() {
		if after := v.Time.Sub(began); after.Seconds() < float64(seen[v.Address])/float64(rates[v.Address]) {
			t.Fatalf("request %d came to address %d after only %s", seen[v.Address]+1, v.Address, after)
		}
		seen[v.Address]++
	}
	if seen != [2]int{2 * sites, sites + 1} {
		t.Errorf("the sites and the CDN had %d requests", seen)
	}
}

func TestAPauseHoldsItsBatchHoweverTheHostIsSpelled(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3000")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	_, port, _ := strings.Cut(strings.TrimPrefix(farm.URLs[0], "http://"), ":")
	spelled := "Site-0.SITES.test.:" + port
	options := quick("--dns", origin.StartDNS(t, origin.Resolve).Addr, "--ignore-robots")
	options.Env = []string{"URLFLOW_METRICS=127.0.0.1:0"}
	w := flowsim.Start(t, options)

	w.Send(flowsim.Message{Host: &spelled, URL: new("http://" + spelled + "/a")}, flowsim.Message{Host: &spelled, URL: new("")})

	w.Await("the host's pause", func() bool { return strings.Contains(harness.Metrics(w.Log()), "urlflow_paused_hosts 1\n") })
	w.Await("a row", func() bool { return len(w.Rows()) == 1 })
	if row := w.Rows()[0]; row["host"] != spelled {
		t.Errorf("got %s", brief(row))
	}
}
