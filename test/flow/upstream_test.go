package flow_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/flowsim"
)

func TestDescribeGivesTheUpstreamExamplesRows(t *testing.T) {
	t.Parallel()
	const hosts, count = 50, 207
	var (
		urls     []string
		messages []flowsim.Message
		want     = map[string]flowsim.Row{}
	)
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(count) {
		site, item := i%hosts, 9+i/hosts
		host, url := fmt.Sprint("host_", site), fmt.Sprintf("host_%d/item_%d", site, item)
		urls, messages = append(urls, url), append(messages, flowsim.Message{Host: &host, URL: &url})
		digits := len(url) - len("host_/item_")
		want[url] = flowsim.Row{"host": host, "url": url, "data": fmt.Sprintf("length: %d, digits: %d", len(url), digits)}
	}
	// Flow's own pace, and the default flush delay.
	w := flowsim.Start(t, flowsim.Options{
		Flags:      []string{"--fetcher", "describe", "--columns", "host,url,data", "--finite"},
		Companions: 4,
		Partitions: 15,
	})

	w.Send(messages...)

	got := oneEach(t, w.Finish(), urls)
	for url, row := range got {
		if !maps.Equal(row, want[url]) {
			t.Errorf("got %v, want %v", row, want[url])
		}
	}
	if data := got["host_0/item_11"]["data"]; data != "length: 14, digits: 3" {
		t.Errorf("host_0/item_11 gives %q", data)
	}
}

func TestUpstreamStateIsDueAtOnce(t *testing.T) {
	t.Parallel()
	// {host="a.io";pending_urls=["http://a.io/1";"http://a.io/2";];} as the official SDK writes it.
	const state = "{\x01\x08host=\x01\x08a.io;\x01\x18pending_urls=[\x01\x1ahttp://a.io/1;\x01\x1ahttp://a.io/2;];}"
	for name, c := range map[string]struct {
		triggers []time.Time
		arriving []string
	}{
		"on its timers": {triggers: []time.Time{time.Now().Add(-time.Minute), time.Now()}},
		"on a message":  {arriving: []string{"http://a.io/3"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := flowsim.Start(t, quick("--fetcher", "describe", "--flush-delay", "1h", "--flush-max-wait", "1h"))

			w.Inherit("a.io", "host-state", []byte(state), c.triggers...)
			w.Send(flowsim.Messages(c.arriving...)...)

			for _, row := range oneEach(t, w.Finish(), append(c.arriving, "http://a.io/1", "http://a.io/2")) {
				if row["host"] != "a.io" || row["data"] != "length: 13, digits: 1" {
					t.Errorf("got %s", brief(row))
				}
			}
		})
	}
}

func TestUnreadableStateIsKeptAndReported(t *testing.T) {
	t.Parallel()
	w := flowsim.Start(t, quick("--fetcher", "describe"))
	w.Inherit("a.io", "host-state", []byte(`{pending_urls=["http://a.io/1`), time.Now())

	w.Send(flowsim.Messages("http://a.io/2")...)

	w.Await("the pipeline to complete", func() bool { s := w.Status(); return s.Messages+s.Timers == 0 })
	oneEach(t, w.Rows(), []string{"http://a.io/2"})
	if states := w.Status().States; states != 1 || !strings.Contains(w.Log(), "cannot be read") {
		t.Errorf("%d states are left, want the unreadable one, and a word of it in the log", states)
	}
}
