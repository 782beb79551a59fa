package lanes

import (
	"errors"
	"time"

	"github.com/urlflow/urlflow/core"
)

// addWorker starts the next download if none is waiting for the host. It needs the
// lane's mutex, and reports whether the lane runs low.
func (l *Lane) addWorker() (low bool) {
	if l.unadmitted > 0 || !l.hasWork() || l.workers >= maxWorkers || l.workers > 0 && !l.pool.takeExtraWorker() {
		return false
	}
	if l.workers++; l.workers == 1 {
		l.takePlace()
	}
	j := new(job)
	j.admit = func(more bool) { l.admit(j, more) }
	low = l.pop(j)
	l.pool.workers.Go(func() { l.work(j) })
	return low
}

// hasWork needs the lane's mutex.
func (l *Lane) hasWork() bool {
	if l.ctx.Err() != nil || l.pool.Saturated() || time.Since(l.offered) > lease {
		l.dropQueue()
	}
	return len(l.queue) > 0
}

// job is a worker's present download, with its request. It serves for one after another.
type job struct {
	*download
	request core.Request
	queue   core.Queue
	admit   func(more bool)
}

// pop begins the next download. It needs the lane's mutex.
func (l *Lane) pop(j *job) (low bool) {
	config, d := l.pool.config.Load(), l.queue[0]
	l.queue[0], l.queue, d.begun = nil, l.queue[1:], true
	j.download, j.queue = d, core.Queue{
		Resume: d.resume, Backlog: l.backlog, Urgent: l.urgent.Load(), Answered: l.batch.Answered, Outage: l.batch.Outage,
		MaxPause: config.MaxPause, Admitted: j.admit,
	}
	j.request = core.Request{URL: d.url, Attempts: d.attempts, MaxBody: config.MaxBody, HeadersOnly: config.HeadersOnly, Queue: &j.queue}
	l.unadmitted++
	l.backlog--
	return len(l.queue) == l.lowMark
}

func (l *Lane) admit(j *job, more bool) {
	l.mu.Lock()
	l.noteAdmitted(j.download)
	low := more && j.result == nil && l.addWorker()
	l.mu.Unlock()
	if low {
		l.notify(true)
	}
}

// noteAdmitted needs the lane's mutex.
func (l *Lane) noteAdmitted(d *download) {
	if d.result == nil {
		l.moved()
	}
	if !d.admitted {
		d.admitted = true
		l.unadmitted--
	}
}

// work runs downloads for as long as the lane needs this worker.
func (l *Lane) work(j *job) {
	for goesOn := true; goesOn; {
		finished := new(ending)
		err := l.fetch(j, finished)
		if err != nil && !errors.Is(err, errKeptWaiting) && l.ctx.Err() == nil {
			l.pool.onFault(err)
		}
		var low bool
		goesOn, low = l.settle(j, finished, err)
		l.notify(low)
	}
}

// settle records how a download ended. It reports whether the job has become the next
// one, and whether the lane runs low.
func (l *Lane) settle(j *job, finished *ending, err error) (goesOn, low bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	d := j.download
	l.noteAdmitted(d)
	d.result, d.held = finished, finished.held()
	result := &finished.Result
	l.pool.heldBytes.Add(d.held)
	l.pool.heldResults.Add(1)
	if d.forgotten || err != nil {
		l.forget(d)
	}
	if result.Outcome != "" {
		l.ended++
	}
	wait := result.Deferral
	held := wait != nil && wait.Host == l.host && wait.Cause != core.Retry
	if held || err != nil {
		l.dropQueue()
	}

	if l.unadmitted == 0 && l.hasWork() {
		return true, l.pop(j)
	}
	if l.workers--; l.workers == 0 {
		l.leavePlace()
	} else {
		l.pool.extraWorkers.Add(-1)
	}
	return false, held || l.workers == 0 || len(l.queue) == 0 && l.lowMark >= 0
}
