package core_test

import (
	"slices"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
)

const (
	ownHost   = "a.example"
	otherHost = "cdn.example"
)

// host fakes every port of one host, and its clock.
type host struct {
	t      *testing.T
	policy core.Policy
	now    time.Time

	batch         core.Batch
	queue         []core.Entry
	lastID        core.EntryID
	backlog, room int
	emitted       int // by the current use case
	results       map[string][]core.Result
	timers        []time.Time
	downloads     map[core.EntryID]*core.Result // nil while running
}

func newHost(t *testing.T) *host {
	return &host{
		t: t, now: time.Unix(1e9, 0), backlog: 100, room: 100,
		policy:    core.Policy{FlushDelay: 5 * time.Second, FlushMaxWait: 15 * time.Second, FlushSize: 10, MaxPause: time.Minute},
		results:   map[string][]core.Result{},
		downloads: map[core.EntryID]*core.Result{},
	}
}

func (h *host) ports() core.Ports {
	h.emitted = 0
	return core.Ports{State: h, Timers: h, Output: h, Downloads: h}
}

func (h *host) arrive(url string) {
	if err := h.policy.URLArrived(h.ports(), h.now, core.Arrival{Host: ownHost, URL: url}); err != nil {
		h.t.Fatal(err)
	}
}

func (h *host) fire(trigger time.Time) {
	if err := h.policy.TimerFired(h.ports(), h.now, core.Firing{Trigger: trigger}); err != nil {
		h.t.Fatal(err)
	}
}

// fireLast waits for the timer armed last, the only one that has to fire.
func (h *host) fireLast() {
	trigger := h.timers[len(h.timers)-1]
	if trigger.After(h.now) {
		h.now = trigger
	}
	h.fire(trigger)
}

func (h *host) finishRunning(result core.Result) {
	for id, finished := range h.downloads {
		if finished == nil {
			h.downloads[id] = &result
		}
	}
}

func (h *host) Batch() core.Batch     { return h.batch }
func (h *host) SetBatch(b core.Batch) { h.batch = b }
func (h *host) Len() int              { return len(h.queue) }
func (h *host) Clear()                { h.batch = core.Batch{} }
func (h *host) HasRoom() bool         { return h.emitted < h.room }
func (h *host) Window() int           { return 3 }

func (h *host) Append(e core.Entry) error {
	if len(h.queue) >= h.backlog {
		return core.ErrBacklogFull
	}
	h.lastID++
	e.ID = h.lastID
	h.queue = append(h.queue, e)
	slices.SortStableFunc(h.queue, func(a, b core.Entry) int { return a.Ready.Compare(b.Ready) })
	return nil
}

func (h *host) First(n int) ([]core.Entry, error) {
	return slices.Clone(h.queue[:min(n, len(h.queue))]), nil
}

func (h *host) Remove(e core.Entry) error {
	h.queue = slices.DeleteFunc(h.queue, func(q core.Entry) bool { return q.ID == e.ID })
	delete(h.downloads, e.ID)
	return nil
}

func (h *host) Requeue(e core.Entry) error {
	if err := h.Remove(e); err != nil {
		return err
	}
	return h.Append(e)
}

// Arm rounds up to whole seconds, as Flow does.
func (h *host) Arm(at time.Time) (time.Time, error) {
	trigger := at.Add(time.Second - 1).Truncate(time.Second)
	h.timers = append(h.timers, trigger)
	return trigger, nil
}

func (h *host) Emit(e core.Entry, r core.Result) error {
	h.emitted++
	h.results[e.URL] = append(h.results[e.URL], r)
	return nil
}

func (h *host) Start(entries []core.Entry) {
	for _, e := range entries {
		if h.now.Before(h.batch.NotBefore) || h.now.Before(h.batch.Hold) || (e.Paused > 0 || e.Cause != core.Pause) && h.now.Before(e.Ready) {
			h.t.Fatalf("%s started during a pause", e.URL)
		}
		if _, known := h.downloads[e.ID]; !known {
			h.downloads[e.ID] = nil
		}
	}
}

func (h *host) Collect(id core.EntryID) (core.Result, core.Stage) {
	switch result, known := h.downloads[id]; {
	case !known:
		return core.Result{}, core.NotStarted
	case result == nil:
		return core.Result{}, core.Running
	default:
		return *result, core.Finished
	}
}

func (h *host) deferral(name string, pause time.Duration) core.Result {
	return core.Result{Status: 429, Attempts: 1, Deferral: &core.Deferral{Host: name, Until: h.now.Add(pause)}}
}

// download queues URLs, and waits until the first window of them is running.
func (h *host) download(urls ...string) {
	for _, url := range urls {
		h.arrive(url)
	}
	h.fireLast()
}

// finish ends the running download of a URL.
func (h *host) finish(url string, result core.Result) {
	h.t.Helper()
	id := h.entry(url).ID
	if _, stage := h.Collect(id); stage != core.Running {
		h.t.Fatalf("%s is not being downloaded", url)
	}
	h.downloads[id] = &result
}

func (h *host) entry(url string) core.Entry {
	h.t.Helper()
	i := slices.IndexFunc(h.queue, func(e core.Entry) bool { return e.URL == url })
	if i < 0 {
		h.t.Fatalf("%s is not queued; its results are %+v", url, h.results[url])
	}
	return h.queue[i]
}

// only returns a URL's one result.
func (h *host) only(url string) core.Result {
	h.t.Helper()
	if len(h.results[url]) != 1 {
		h.t.Fatalf("%.40q has the results %+v, want one", url, h.results[url])
	}
	return h.results[url][0]
}
