// Package porttest checks a runtime's State, Timers and Output against the
// contracts of the core's ports.
package porttest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
)

// Host is the one host that the suite uses.
const Host = "a.test"

// Commit runs use on the ports of [Host] as of the last commit, and commits. It
// keeps nothing in memory that a restart would lose.
type Commit func(now time.Time, use func(core.Ports)) Committed

// Committed is what a runtime holds after a commit.
type Committed struct {
	// URLs are those of the commit's results.
	URLs []string
	// Timers includes the trigger of every timer that the commit set.
	Timers   []time.Time
	HasState bool
}

// Run runs the suite. open returns a runtime without state.
func Run(t *testing.T, open func(*testing.T) Commit) {
	t.Run("the batch comes back", func(t *testing.T) { batchComesBack(t, open(t)) })
	t.Run("timers", func(t *testing.T) { timers(t, open(t)) })
	t.Run("a result and its removal commit together", func(t *testing.T) { resultAndRemoval(t, open(t)) })
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("the queue follows a model, seed ", seed), func(t *testing.T) { queueFollowsModel(t, open(t), seed) })
	}
}

func start() time.Time { return time.Unix(1_800_000_000, 250) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func first(t *testing.T, p core.Ports, n int) []core.Entry {
	t.Helper()
	entries, err := p.State.First(n)
	check(t, err)
	return entries
}

func batchComesBack(t *testing.T, commit Commit) {
	at := func(seconds int) time.Time { return start().Add(time.Duration(seconds) * time.Second) }
	want := core.Batch{
		Host: Host, FirstArrival: at(1), LastArrival: at(2), Flushing: true,
		Due: at(3), Trigger: at(4), NotBefore: at(5), Paused: 6,
		Hold: at(7), HoldCause: core.Down, Answered: at(8), Outage: core.Outage{Origin: "https://" + Host, Since: at(9), Deadline: at(10)},
	}
	commit(start(), func(p core.Ports) {
		if p.State.Batch() != (core.Batch{}) || p.State.Len() != 0 {
			t.Errorf("a new host has the batch %+v", p.State.Batch())
		}
		check(t, p.State.Append(core.Entry{URL: "u", Ready: start()}))
		p.State.SetBatch(want)
	})
	commit(start(), func(p core.Ports) {
		if got := p.State.Batch(); got != want {
			t.Errorf("batch = %+v, want %+v", got, want)
		}
	})
}

func timers(t *testing.T, commit Commit) {
	now := start()
	for _, wait := range []time.Duration{1500 * time.Millisecond, time.Hour, 0, -time.Hour} {
		var trigger time.Time
		committed := commit(now, func(p core.Ports) {
			check(t, p.State.Append(core.Entry{URL: "u", Ready: now}))
			var err error
			trigger, err = p.Timers.Arm(now.Add(wait))
			check(t, err)
			p.State.SetBatch(core.Batch{Host: Host, Trigger: trigger})
		})
		early, late := wait > 0 && trigger.Before(now.Add(wait)), wait <= 0 && trigger.After(now)
		if trigger.IsZero() || early || late || !slices.ContainsFunc(committed.Timers, trigger.Equal) {
			t.Errorf("arming for %s gave %s, and set %v", wait, trigger.Sub(now), committed.Timers)
		}
	}
}

func resultAndRemoval(t *testing.T, commit Commit) {
	queued := commit(start(), func(p core.Ports) {
		check(t, p.State.Append(core.Entry{URL: "u", Ready: start()}))
		p.State.SetBatch(core.Batch{Host: Host})
	})
	done := commit(start(), func(p core.Ports) {
		entry := first(t, p, 1)[0]
		if !p.Output.HasRoom() {
			t.Error("an empty commit has no room")
		}
		check(t, p.Output.Emit(entry, core.Result{Outcome: core.HTTPError, Status: 404}))
		check(t, p.State.Remove(entry))
		p.State.Clear()
	})
	if !queued.HasState || len(queued.URLs) != 0 || done.HasState || len(done.Timers) != 0 || !slices.Equal(done.URLs, []string{"u"}) {
		t.Errorf("after queueing: %+v; after the result: %+v", queued, done)
	}
}

// queueFollowsModel compares the queue with a slice that is kept sorted.
func queueFollowsModel(t *testing.T, commit Commit, seed uint64) {
	random, now := rand.New(rand.NewPCG(seed, 0)), start()
	var model []core.Entry
	ids, owners := map[string]core.EntryID{}, map[core.EntryID]string{}
	// version tells an entry from the one that it replaced.
	version := func(e core.Entry) string {
		return fmt.Sprint(e.URL, "/", e.Attempts, "/", e.Paused, "/", e.Cause, "/", e.Resume)
	}
	insert := func(e core.Entry) {
		model = append(model, e)
		slices.SortStableFunc(model, func(a, b core.Entry) int { return a.Ready.Compare(b.Ready) })
	}

	for range 25 {
		commit(now, func(p core.Ports) {
			for range random.IntN(40) {
				now = now.Add(time.Millisecond)
				entry := core.Entry{URL: fmt.Sprint("u", now.UnixMilli()), Ready: now}
				check(t, p.State.Append(entry))
				insert(entry)
			}
			n := 1 + random.IntN(100)
			front, want := first(t, p, n), slices.Clone(model[:min(n, len(model))])
			if p.State.Len() != len(model) || len(front) != len(want) {
				t.Fatalf("%d of %d entries, want %d of %d", len(front), p.State.Len(), len(want), len(model))
			}
			for i, entry := range front {
				name := version(entry)
				if name != version(want[i]) || (entry.Paused > 0 || entry.Cause != core.Pause) && !entry.Ready.Equal(want[i].Ready) {
					t.Fatalf("entry %d is %+v, want %+v", i, entry, want[i])
				}
				if id, seen := ids[name]; seen && id != entry.ID || !seen && owners[entry.ID] != "" {
					t.Fatalf("%s has the id %d, which is new for it or was that of %q", name, entry.ID, owners[entry.ID])
				}
				ids[name], owners[entry.ID] = entry.ID, name

				action := random.IntN(6)
				if action < 2 {
					model = slices.DeleteFunc(model, func(e core.Entry) bool { return e.URL == entry.URL })
				}
				switch action {
				case 0:
					check(t, p.State.Remove(entry))
				case 1:
					hold := time.Duration(1 + random.Int64N(int64(time.Second)))
					entry.Cause, entry.Resume, entry.Ready = core.Cause(random.IntN(4)), fmt.Sprint("note ", hold), now.Add(hold)
					if entry.Cause == core.Pause {
						entry.Attempts, entry.Paused = entry.Attempts+1, entry.Paused+hold
					}
					check(t, p.State.Requeue(entry))
					insert(entry)
				}
			}
			p.State.SetBatch(core.Batch{Host: Host})
		})
	}
}
