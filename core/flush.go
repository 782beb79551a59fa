package core

import (
	"fmt"
	"math"
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
)

// flush is one live firing on a batch that is being downloaded.
type flush struct {
	policy Policy
	ports  Ports
	batch  Batch
	now    time.Time
	// outstanding is set when a download or its result is left for a later firing.
	outstanding bool
}

// collect settles the entries at the front whose downloads have finished.
func (f *flush) collect() error {
	entries, err := f.ports.State.First(f.ports.Downloads.Window())
	if err != nil {
		return err
	}
	// Pauses are judged last, since a success beside them starts the count afresh.
	var deferred []download
	for _, entry := range entries {
		if !f.hasRoom() {
			return nil
		}
		switch result, stage := f.ports.Downloads.Collect(entry.ID); {
		case stage == Running:
			f.outstanding = true
		case stage == Finished && result.Deferral != nil:
			f.noteService(result)
			deferred = append(deferred, download{entry, result})
		case stage == Finished:
			f.noteService(result)
			if err := f.finish(entry, result); err != nil {
				return err
			}
		}
	}
	for _, d := range deferred {
		if !f.hasRoom() {
			return nil
		}
		if err := f.postpone(d.entry, d.result); err != nil {
			return err
		}
	}
	return f.giveUp()
}

// noteService starts the count of pauses afresh if the host served the request.
// Only what is left of its present pause still counts.
func (f *flush) noteService(result Result) {
	if result.Outcome == OK || result.Outcome != "" && result.Status != 0 && !hostpolicy.IsRefusal(result.Status) {
		f.batch.Paused = extend(0, f.now, f.batch.NotBefore)
	}
}

type download struct {
	entry  Entry
	result Result
}

func (f *flush) hasRoom() bool {
	room := f.ports.Output.HasRoom()
	f.outstanding = f.outstanding || !room
	return room
}

// hopeless reports whether the host has been waited for long enough, with no
// download left that could yet succeed.
func (f *flush) hopeless() bool { return f.policy.givenUp(f.batch) && !f.outstanding }

// giveUp ends the entries at the front if their host is hopeless.
func (f *flush) giveUp() error {
	if !f.hopeless() || f.ports.State.Len() == 0 {
		return nil
	}
	entries, err := f.ports.State.First(f.ports.Downloads.Window())
	for i := 0; err == nil && i < len(entries) && f.hasRoom(); i++ {
		err = f.finish(entries[i], f.throttled(f.batch.Host, Result{Attempts: entries[i].Attempts}))
	}
	return err
}

// postpone stores the pause that a download asked for, or gives up if that
// would be one too many.
func (f *flush) postpone(entry Entry, result Result) error {
	pause := *result.Deferral
	entry.Attempts = max(entry.Attempts, result.Attempts)
	result.Attempts, result.Deferral = entry.Attempts, nil

	var tooLong bool
	if pause.Host == f.batch.Host {
		// Downloads that ran side by side report the same pause: count it once.
		f.batch.Paused = extend(f.batch.Paused, later(f.now, f.batch.NotBefore), pause.Until)
		f.batch.NotBefore = later(f.batch.NotBefore, pause.Until)
		tooLong = f.hopeless() || pause.Until.Sub(f.now) > f.policy.MaxPause
	} else {
		entry.Paused = extend(entry.Paused, f.now, pause.Until)
		entry.Ready = later(f.now, pause.Until)
		tooLong = entry.Paused > f.policy.MaxPause
	}
	switch {
	case tooLong && result.Outcome != OK:
		return f.finish(entry, f.throttled(pause.Host, result))
	case result.Outcome != "":
		return f.finish(entry, result)
	}
	return f.ports.State.Requeue(entry)
}

// extend adds the time between from and until, if any, without overflowing.
func extend(total time.Duration, from, until time.Time) time.Duration {
	return total + min(max(until.Sub(from), 0), math.MaxInt64-total)
}

func (f *flush) throttled(host string, last Result) Result {
	return Result{
		Outcome:  Throttled,
		Status:   last.Status,
		Attempts: last.Attempts,
		Error:    fmt.Sprintf("%s asked to be left alone for more than %s", host, f.policy.MaxPause),
	}
}

func (f *flush) finish(entry Entry, result Result) error {
	if err := f.ports.Output.Emit(entry, result); err != nil {
		return err
	}
	return f.ports.State.Remove(entry)
}

// start offers the entries that may be downloaded now, and returns when the
// batch next needs a firing.
func (f *flush) start() (time.Time, error) {
	if f.policy.givenUp(f.batch) {
		return f.now, nil
	}
	next := f.batch.NotBefore
	if !next.After(f.now) {
		entries, err := f.ports.State.First(f.ports.Downloads.Window())
		if err != nil {
			return time.Time{}, err
		}
		ready := 0
		for ready < len(entries) && !entries[ready].held(f.now) {
			ready++
		}
		if ready > 0 {
			f.ports.Downloads.Start(entries[:ready])
			return f.now, nil
		}
		next = entries[0].Ready
	}
	if f.outstanding {
		return f.now, nil
	}
	return next, nil
}

// held reports whether a redirect's target still holds the entry.
func (e Entry) held(now time.Time) bool {
	return e.Paused > 0 && e.Ready.After(now)
}
