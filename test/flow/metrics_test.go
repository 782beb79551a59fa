package flow_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/flowsim"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestTheCompanionServesMetricsAndKeepsAPause(t *testing.T) {
	t.Parallel()
	refusing := origin.Start(t, 2, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, "127.1.0.1:") {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	options := quick("--ignore-robots", "--host-concurrency", "1")
	options.Env = []string{"URLFLOW_METRICS=127.0.0.1:0"}
	worker := flowsim.Start(t, options)
	worker.Send(flowsim.Messages(refusing.List(3)...)...)

	worker.Await("the metrics", func() bool {
		page := harness.Metrics(worker.Log())
		return strings.Contains(page, `urlflow_results_total{outcome="ok"} 3`) &&
			strings.Contains(page, "urlflow_backlog_urls 3\n") && strings.Contains(page, "urlflow_paused_hosts 1\n")
	})
	if requests := refusing.Requests(); len(requests) != 4 {
		t.Errorf("the origins saw %v", requests)
	}
}
