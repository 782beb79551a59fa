package core

import (
	"fmt"
	"math"
	"time"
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
	for _, entry := range entries {
		if !f.ports.Output.HasRoom() {
			f.outstanding = true
			return nil
		}
		result, stage := f.ports.Downloads.Collect(entry.ID)
		switch {
		case stage == Running:
			f.outstanding = true
		case stage == Finished && result.Deferral != nil:
			err = f.postpone(entry, result)
		case stage == Finished:
			if result.Outcome == OK || result.Status != 0 && !result.refused() {
				// The host serves again; only what is left of its pause still counts.
				f.batch.Paused = extend(0, f.now, f.batch.NotBefore)
			}
			err = f.finish(entry, result)
		case f.policy.givenUp(f.batch):
			err = f.finish(entry, f.throttled(f.batch.Host, Result{Attempts: entry.Attempts}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// postpone stores the pause that a download asked for, or gives up if that
// would be one too many.
func (f *flush) postpone(entry Entry, result Result) error {
	pause := *result.Deferral
	entry.Attempts = max(entry.Attempts, result.Attempts)
	result.Attempts = entry.Attempts

	var total time.Duration
	if pause.Host == f.batch.Host {
		// Downloads that ran side by side report the same pause: count it once.
		f.batch.Paused = extend(f.batch.Paused, later(f.now, f.batch.NotBefore), pause.Until)
		f.batch.NotBefore = later(f.batch.NotBefore, pause.Until)
		total = f.batch.Paused
	} else {
		entry.Paused = extend(entry.Paused, f.now, pause.Until)
		entry.Ready = later(f.now, pause.Until)
		total = entry.Paused
	}
	if total > f.policy.MaxPause {
		return f.finish(entry, f.throttled(pause.Host, result))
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
