package flow_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/flowsim"
	"github.com/urlflow/urlflow/test/origin"
)

// keptRate allows for requests that a loaded machine delayed. Each test sends
// enough URLs for a broken rate to lead by twice that.
func keptRate(t *testing.T, farm *origin.Farm, rate float64) {
	t.Helper()
	if lead := farm.Requests().Lead(rate); lead > time.Second {
		t.Errorf("requests ran %s ahead of %v a second", lead, rate)
	}
}

// awaitLogged makes a dynamic change, and waits for the log to gain a word.
func awaitLogged(w *flowsim.Worker, settings flowsim.Settings, word string) {
	before := len(w.Log())
	w.SetDynamic(settings)
	w.Await("the log to name "+word, func() bool { return strings.Contains(w.Log()[before:], word) })
}

func TestADynamicRateAppliesToWorkUnderWay(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, origin.Pages(0))
	w := flowsim.Start(t, quick("--rate", "0.05", "--call-wait", "20ms"))
	urls := farm.List(40) // 800 s of work at that rate, far past the worker's patience
	w.Send(flowsim.Messages(urls...)...)
	w.Await("the first request and some firings", func() bool { return len(farm.Requests()) > 0 && w.Status().Firings > 5 })
	keptRate(t, farm, 0.05)

	w.SetDynamic(flowsim.Settings{"rate": uint64(20)})

	allOK(t, w.Finish(), urls)
	requestedOnce(t, farm, urls)
	keptRate(t, farm, 20)
}

func TestABadDynamicValueKeepsTheLastGoodOne(t *testing.T) {
	t.Parallel()
	for name, bad := range map[string]any{"of another type": "fast", "out of range": -1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, origin.Pages(0))
			w := flowsim.Start(t, quick())
			w.SetDynamic(flowsim.Settings{"rate": 20.0})

			awaitLogged(w, flowsim.Settings{"rate": bad}, "rate")

			urls := farm.List(41)
			w.Send(flowsim.Messages(urls...)...)
			allOK(t, w.Finish(), urls)
			keptRate(t, farm, 20)
		})
	}
}

func TestAnUnknownDynamicKeyIsNamedAndIgnored(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, origin.Pages(0))
	w := flowsim.Start(t, quick())

	awaitLogged(w, flowsim.Settings{"retrys": 1}, "retrys")

	urls := farm.List(2)
	w.Send(flowsim.Messages(urls...)...)
	allOK(t, w.Finish(), urls)
}

func TestABadStaticSettingFailsTheJobByName(t *testing.T) {
	t.Parallel()
	for key, value := range (flowsim.Settings{"retrys": 1, "flush_max_wait": "soon"}) {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			options := quick()
			options.Static = flowsim.Settings{key: value}

			err := flowsim.Start(t, options).Failure()

			if !errors.Is(err, flowsim.ErrJobFails) || !strings.Contains(err.Error(), "Internal") || !strings.Contains(err.Error(), key) {
				t.Errorf("got %v, want an internal error that names %s", err, key)
			}
		})
	}
}

func TestAHostsRateHoldsAcrossJobs(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, origin.Pages(0))
	options := quick("--rate", "20")
	options.Partitions = 2
	w := flowsim.Start(t, options)
	// The producer spreads one real host over a key of each partition.
	var keys [2]string
	for i := 0; keys[0] == "" || keys[1] == ""; i++ {
		key := fmt.Sprint("shard-", i)
		keys[w.Partition(key)] = key
	}
	urls := farm.List(82)

	for i, url := range urls {
		w.Send(flowsim.Message{Host: &keys[i%2], URL: &url})
	}

	rows := w.Finish()
	allOK(t, rows, urls)
	keptRate(t, farm, 20)
	if host := oneEach(t, rows, urls)[urls[0]]["host"]; host != keys[0] {
		t.Errorf("the row's host is %v, want the message's %s", host, keys[0])
	}
}
