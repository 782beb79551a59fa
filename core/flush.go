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

// noteService records what a download says for its host. One that was served starts
// the count of pauses afresh: only what is left of the present pause still counts.
func (f *flush) noteService(result Result) {
	var answered time.Time
	served := result.Outcome.Success() || result.Outcome != "" && result.Status != 0 && !hostpolicy.IsRefusal(result.Status)
	switch d := result.Deferral; {
	case d != nil && result.Outcome == "":
		answered = d.Answered
		served = d.Cause != Pause && answered.After(f.batch.Answered) && !hostpolicy.IsRefusal(result.Status)
	case result.Status != 0 && result.Outcome != RobotsUnreachable:
		answered = result.FetchedAt
	}
	if served {
		f.batch.Paused = extend(0, f.now, f.batch.NotBefore)
	}
	if f.batch.Answered = later(f.batch.Answered, answered); f.batch.Answered.After(f.batch.Outage.Since) {
		f.batch.Outage = Outage{}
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

// giveUp ends the entries of a hopeless host, as many as the commit takes. No download
// will wake the host for the rest, so a window at a time would take hours.
func (f *flush) giveUp() error {
	for f.hopeless() && f.ports.State.Len() > 0 {
		entries, err := f.ports.State.First(f.ports.Downloads.Window())
		for i := 0; err == nil && i < len(entries) && f.hasRoom(); i++ {
			err = f.finish(entries[i], f.throttled(f.batch.Host, Result{Attempts: entries[i].Attempts}))
		}
		if err != nil || len(entries) == 0 {
			return err
		}
	}
	return nil
}

// postpone stores the wait that a download asked for, or gives up if that would be
// one pause too many.
func (f *flush) postpone(entry Entry, result Result) error {
	pause := *result.Deferral
	entry.Attempts = max(entry.Attempts, result.Attempts)
	result.Attempts, result.Deferral = entry.Attempts, nil
	entry.Cause, entry.Resume = pause.Cause, pause.Resume

	var tooLong bool
	switch {
	case pause.Cause != Pause:
		entry.Ready = f.hold(entry, pause, !result.FetchedAt.IsZero())
	case pause.Host == f.batch.Host:
		// Downloads that ran side by side report the same pause: count it once.
		f.batch.Paused = extend(f.batch.Paused, later(f.now, f.batch.NotBefore), pause.Until)
		f.batch.NotBefore = later(f.batch.NotBefore, pause.Until)
		tooLong = f.hopeless() || pause.Until.Sub(f.now) > f.policy.MaxPause
	default:
		entry.Paused = extend(entry.Paused, f.now, pause.Until)
		entry.Ready = later(f.now, pause.Until)
		tooLong = entry.Paused > f.policy.MaxPause
	}
	switch {
	case tooLong && !result.Outcome.Success():
		return f.finish(entry, f.throttled(pause.Host, result))
	case result.Outcome != "":
		return f.finish(entry, result)
	}
	return f.ports.State.Requeue(entry)
}

// hold makes the batch wait, or else the entry alone, and returns when the entry is ready.
func (f *flush) hold(entry Entry, d Deferral, tried bool) time.Time {
	// A host that has answered during an outage has another origin that is up.
	partly := d.Cause == Down && f.batch.Answered.After(d.Outage.Since)
	if d.Host != f.batch.Host || d.Cause == Retry || partly {
		return later(f.now, d.Until)
	}
	if d.Until.After(f.batch.Hold) {
		f.batch.Hold, f.batch.HoldCause = d.Until, d.Cause
	}
	if d.Cause != Down {
		return entry.Ready
	}
	f.batch.Outage = d.Outage
	if tried {
		return f.now // it goes to the back, so that an untried URL is the next probe
	}
	return entry.Ready
}

// extend adds the time between from and until, if any, without overflowing.
func extend(total time.Duration, from, until time.Time) time.Duration {
	return total + min(max(until.Sub(from), 0), math.MaxInt64-total)
}

func (f *flush) throttled(host string, last Result) Result {
	return Result{
		Outcome:  Throttled,
		Status:   last.Status,
		FinalURL: last.FinalURL,
		Redirect: last.Redirect,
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
	next := f.batch.resumeTime()
	if !next.After(f.now) {
		entries, err := f.ports.State.First(f.ports.Downloads.Window())
		if err != nil {
			return time.Time{}, err
		}
		ready := 0
		for ready < len(entries) && !entries[ready].held(f.now) {
			ready++
		}
		if len(entries) == 0 {
			return f.now, nil // they are on their way
		}
		if ready > 0 {
			f.ports.State.SetBatch(f.batch) // the downloads may read it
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

// held reports whether the entry still waits by itself.
func (e Entry) held(now time.Time) bool {
	return (e.Paused > 0 || e.Cause != Pause) && e.Ready.After(now)
}
