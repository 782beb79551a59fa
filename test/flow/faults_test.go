package flow_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/flowsim"
	"github.com/urlflow/urlflow/test/origin"
)

var seeds = flag.Uint64("seeds", 3, "how many seeds of faults to run") //nolint:gochecknoglobals // a test flag has no other place

// feed sends a few new URLs each epoch until every fault has been injected, and returns them.
func feed(w *flowsim.Worker, farm *origin.Farm, random *rand.Rand) (urls []string) {
	w.Await("every fault to be injected", func() bool {
		status := w.Status()
		const maxUnfinished = 200
		if status.Messages == 0 && len(urls)-status.Rows < maxUnfinished {
			for range 1 + random.IntN(12) {
				url := fmt.Sprintf("%s/page%d.txt", farm.URLs[random.IntN(len(farm.URLs))], len(urls))
				urls = append(urls, url)
				w.Send(flowsim.Messages(url)...)
			}
		}
		return status.Faults == 0
	})
	return urls
}

func TestEveryURLHasOneRowUnderFaults(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			// Downloads outlast calls, so that faults meet them half done. Full batches start
			// at once, and the rest wait for a future timer and the stepped clock.
			farm := origin.Start(t, 8, origin.Pages(40*time.Millisecond))
			options := quick("--rate", "40", "--call-wait", "20ms", "--flush-delay", "1s", "--flush-size", "3")
			options.ClockStep, options.Companions, options.Partitions = 5*time.Second, 2, 3
			options.Seed, options.Faults, options.FaultOdds = seed, slices.Repeat(flowsim.Faults(), 5), 0.25
			w := flowsim.Start(t, options)

			urls := feed(w, farm, rand.New(rand.NewPCG(seed, seed)))

			allOK(t, w.Finish(), urls)
			t.Logf("%d URLs, %d requests, %d faults", len(urls), len(farm.Requests().Pages()), len(options.Faults))
		})
	}
}

func TestAResendDownloadsNothingAgain(t *testing.T) {
	t.Parallel()
	for _, fault := range []flowsim.Fault{flowsim.Resend, flowsim.Overlap, flowsim.Abandon, flowsim.RepeatTimers} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 4, origin.Pages(10*time.Millisecond))
			options := quick("--call-wait", "30ms")
			options.Faults, options.FaultOdds = slices.Repeat([]flowsim.Fault{fault}, 1000), 1
			if fault == flowsim.RepeatTimers {
				options.Faults = options.Faults[:10] // each leaves timers for the next to repeat
			}
			w := flowsim.Start(t, options)
			urls := farm.List(20)

			w.Send(flowsim.Messages(urls...)...)

			allOK(t, w.Finish(), urls)
			requestedOnce(t, farm, urls)
			if w.Status().Faults == len(options.Faults) {
				t.Error("no fault was injected")
			}
		})
	}
}

func TestBackgroundWorkEnds(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*flowsim.Worker){
		"when the job is removed": (*flowsim.Worker).Pause,
		"when the job drains":     (*flowsim.Worker).Drain,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gate := origin.NewGate(0)
			farm := origin.Start(t, 2, gate)
			w := flowsim.Start(t, quick("--host-concurrency", "2", "--call-wait", "20ms"))
			urls := farm.List(10)
			w.Send(flowsim.Messages(urls[1:]...)...)
			w.Await("the downloads to stall", func() bool { return gate.Stalled() == 4 })

			interrupt(w)

			// Any longer, and the limits on a silent job or server could be what ends them.
			patience := w.Patience
			w.Patience = 10 * time.Second
			w.Await("the downloads to be cancelled", func() bool { return gate.Stalled() == 0 })
			w.Patience = patience
			w.Send(flowsim.Messages(urls[0])...)
			time.Sleep(time.Second) // time for a request that must not come
			if stalled, rows := gate.Stalled(), w.Rows(); stalled > 0 || len(rows) > 0 {
				t.Fatalf("%d downloads went on, and these rows came: %v", stalled, rows)
			}

			gate.Open()
			w.Resume()
			allOK(t, w.Finish(), urls)
		})
	}
}
