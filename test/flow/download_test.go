package flow_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/flowsim"
	"github.com/urlflow/urlflow/test/origin"
)

// site is the origin's pages, with a handler of its own for one path.
func site(path string, handler http.HandlerFunc) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", origin.Pages(0))
	mux.Handle(path, handler)
	return mux
}

func TestOneFiringEmitsAQuickBatchWithEveryColumn(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, origin.Pages(0))
	w := flowsim.Start(t, quick("--call-wait", "5s"))
	urls, began := farm.List(3), time.Now().Truncate(time.Second)

	w.Send(flowsim.Messages(urls...)...)

	for url, row := range oneEach(t, w.Finish(), urls) {
		micros, _ := row["fetched_at"].(uint64)
		if at := time.UnixMicro(int64(micros)); at.Before(began) || at.After(time.Now()) {
			t.Errorf("fetched_at is %v, want microseconds since %v", row["fetched_at"], began)
		}
		duration, _ := row["duration_ms"].(int64)
		body := origin.Body(url)
		want := flowsim.Row{
			"url": url, "host": *flowsim.Messages(url)[0].Host, "outcome": "ok", "status": int64(200), "attempts": int64(1),
			"content_type": "text/plain", "fetched_at": micros, "duration_ms": duration,
			"data": body, "size": int64(len(body)), "sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(body))),
		}
		if !maps.Equal(row, want) {
			t.Errorf("got %v, want %v", row, want)
		}
	}
	if firings := w.Status().Firings; firings != 1 {
		t.Errorf("it took %d firings", firings)
	}
}

func TestAURLThatArrivesAgainIsDownloadedAgain(t *testing.T) {
	t.Parallel()
	var version atomic.Int64
	farm := origin.Start(t, 1, site("/news", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, version.Add(1)) }))
	w := flowsim.Start(t, quick())
	url := farm.URLs[0] + "/news"

	// Again after its state was cleared, and then twice in one batch.
	for _, round := range [][]string{{url}, {url}, {url, url}} {
		w.Send(flowsim.Messages(round...)...)
		w.Finish()
	}

	got := map[string]int{}
	for _, row := range w.Rows() {
		got[row.Text("data")]++
	}
	if want := map[string]int{"1": 1, "2": 1, "3": 1, "4": 1}; !maps.Equal(got, want) {
		t.Errorf("got the versions %v, want %v", got, want)
	}
}

func TestADownloadMayOutlastTheCallDeadline(t *testing.T) {
	t.Parallel()
	const deadline = time.Second
	farm := origin.Start(t, 1, origin.Pages(3*deadline))
	options := quick()
	options.Deadline = deadline
	w := flowsim.Start(t, options)
	urls := farm.List(2)

	w.Send(flowsim.Messages(urls...)...)

	allOK(t, w.Finish(), urls)
	requestedOnce(t, farm, urls)
}

func TestNoMessageBlocksItsPartition(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, site("/big", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat("x", 17<<20))
	}))
	base := farm.URLs[0]
	host := flowsim.Messages(base)[0].Host
	for name, c := range map[string]struct {
		message flowsim.Message
		outcome string
	}{
		"null URL":       {flowsim.Message{Host: host}, "invalid_url"},
		"all null":       {flowsim.Message{}, "invalid_url"},
		"empty URL":      {flowsim.Message{Host: host, URL: new("")}, "invalid_url"},
		"no URL at all":  {flowsim.Message{Host: host, URL: new("http://[\xff\x00")}, "invalid_url"},
		"other scheme":   {flowsim.Message{Host: host, URL: new(strings.Replace(base, "http", "ftp", 1))}, "invalid_url"},
		"null host":      {flowsim.Message{URL: new(base + "/page")}, "ok"},
		"oversized body": {flowsim.Message{Host: host, URL: new(base + "/big")}, "too_large"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := quick()
			options.Partitions = 1
			w := flowsim.Start(t, options)
			next, url := base+"/next", ""
			if c.message.URL != nil {
				url = *c.message.URL
			}

			w.Send(c.message, flowsim.Messages(next)[0])

			rows := oneEach(t, w.Finish(), []string{url, next})
			allOK(t, []flowsim.Row{rows[next]}, []string{next})
			row, failed := rows[url], c.outcome != "ok"
			if row["outcome"] != c.outcome || (row["data"] == nil) != failed || (row.Text("error") != "") != failed {
				t.Errorf("got %s, want %s, with either data or an error", brief(row), c.outcome)
			}
		})
	}
}

func TestTheLargestMessageBecomesARow(t *testing.T) {
	t.Parallel()
	const largest = 16<<20 - 128 // Flow's limit, less room for the metadata
	for name, message := range map[string]flowsim.Message{
		"in its URL":  {Host: new("h"), URL: new(strings.Repeat("u", largest))},
		"in its host": {Host: new(strings.Repeat("h", largest)), URL: new("u")},
	} {
		t.Run(name, func(t *testing.T) {
			w := flowsim.Start(t, quick("--fetcher", "describe"))

			w.Send(message)

			if rows := w.Finish(); len(rows) != 1 {
				t.Errorf("got %d rows", len(rows))
			}
		})
	}
}

func TestAFullBacklogBecomesRowsThatCanBeSentAgain(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, origin.Pages(0))
	w := flowsim.Start(t, quick("--max-backlog", "4KiB"))
	urls := farm.List(300)

	w.Send(flowsim.Messages(urls...)...)

	var refused []string
	for url, row := range oneEach(t, w.Finish(), urls) {
		if row["outcome"] == "backlog_full" && row["data"] == nil {
			refused = append(refused, url)
		} else {
			allOK(t, []flowsim.Row{row}, []string{url})
		}
	}
	if kept := len(urls) - len(refused); kept == 0 || kept*len(urls[0]) > 4<<10 {
		t.Fatalf("a backlog of 4 KiB kept %d URLs of %d bytes", kept, len(urls[0]))
	}
	if requests := len(farm.Requests().Pages()); requests != len(urls)-len(refused) {
		t.Errorf("%d requests, though %d of %d URLs were refused", requests, len(refused), len(urls))
	}

	w.Send(flowsim.Messages(refused[:5]...)...)
	allOK(t, w.Finish()[len(urls):], refused[:5])
}
