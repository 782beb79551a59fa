package bench_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/harness"
)

// watched is a run whose results are read as they reach the disk.
type watched struct {
	b       *testing.B
	user    *harness.User
	command *exec.Cmd
	began   time.Time
	ended   chan error
	stderr  bytes.Buffer

	lines *bufio.Reader
	torn  string
	// results are in order of arrival.
	results []arrival
	peakMiB float64
}

type arrival struct {
	after        time.Duration
	url, outcome string
}

// prepare makes a fetch that is yet to be started.
func prepare(b *testing.B, args ...string) *watched {
	w := &watched{b: b, user: newUser(b), ended: make(chan error, 1)}
	w.command = w.user.Command(b.Context(), append([]string{"fetch", "--out", "out", "--allow-net", "127.0.0.0/8"}, args...)...)
	w.command.Stderr = &w.stderr
	return w
}

func (w *watched) start() *watched {
	w.began = time.Now()
	must(w.b, w.command.Start())
	go func() { w.ended <- w.command.Wait() }()
	return w
}

// until reads results until the run ends, enough says so, or the limit has passed.
// It then interrupts the run.
func (w *watched) until(limit time.Duration, enough func(arrival) bool) *watched {
	for poll := time.Tick(50 * time.Millisecond); time.Since(w.began) < limit; {
		select {
		case err := <-w.ended:
			if err != nil {
				w.b.Fatalf("%v\n%s", err, &w.stderr)
			}
			w.read(enough)
			return w
		case <-poll:
		}
		w.peakMiB = max(w.peakMiB, peakMiB(w.command.Process))
		if w.read(enough) {
			break
		}
	}
	_ = w.command.Process.Signal(os.Interrupt) // it may just have ended
	if err := <-w.ended; err != nil && w.command.ProcessState.ExitCode() != 130 {
		w.b.Fatalf("%v\n%s", err, &w.stderr)
	}
	return w
}

func (w *watched) toTheEnd(limit time.Duration) *watched {
	return w.until(limit, func(arrival) bool { return false })
}

func (w *watched) read(enough func(arrival) bool) (done bool) {
	if w.lines == nil {
		file, err := os.Open(w.user.Path("out/results.jsonl"))
		if err != nil {
			return false
		}
		w.b.Cleanup(func() { _ = file.Close() })
		w.lines = bufio.NewReaderSize(file, 1<<20)
	}
	for after := time.Since(w.began); ; w.torn = "" {
		text, err := w.lines.ReadString('\n')
		w.torn += text
		if err != nil {
			return done
		}
		// Only the start of a line is decoded, since the run needs the processor.
		var line struct{ URL, Outcome string }
		start, rest, _ := strings.Cut(w.torn, `,"outcome":`)
		must(w.b, json.Unmarshal([]byte(start+`,"outcome":`+rest[:strings.IndexAny(rest, ",}")]+"}"), &line))
		w.results = append(w.results, arrival{after, line.URL, line.Outcome})
		done = enough(w.results[len(w.results)-1]) || done
	}
}

// timeFor returns how long it takes until that share of the URLs is ok.
func (w *watched) timeFor(share float64, urls []string, limit time.Duration) time.Duration {
	wanted := make(map[string]bool, len(urls))
	for _, url := range urls {
		wanted[url] = true
	}
	left, took := int(share*float64(len(urls))), limit
	w.start().until(limit, func(a arrival) bool {
		if a.outcome == "ok" && wanted[a.url] {
			if left--; left == 0 {
				took = a.after
			}
		}
		return left <= 0
	})
	if left > 0 {
		w.b.Errorf("after %s, %d of %d URLs were still wanted; the outcomes: %v", limit, left, len(urls), w.outcomes())
	}
	return took
}

func (w *watched) outcomes() map[string]int {
	counts := map[string]int{}
	for _, a := range w.results {
		counts[a.outcome]++
	}
	return counts
}
