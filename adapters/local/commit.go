package local

import (
	"time"

	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

// commit makes the open commit durable. Bodies reach the disk before the lines
// that point to them, and those before the state that calls their rows done.
func (e *engine) commit() error {
	started := time.Now()
	if len(e.outbox.results) > 0 {
		if err := e.writeBodies(); err != nil {
			return &faultError{"cannot store a body", err}
		}
		if err := e.writeLines(); err != nil {
			return &faultError{"cannot write the results", err}
		}
	}
	if len(e.outbox.results) > 0 || len(e.changed) > 0 || !e.batch.Empty() || !e.ledger.Running {
		if err := e.state.commit(); err != nil {
			return err
		}
	}
	e.outbox.reset()
	if err := e.publish(); err != nil {
		return err
	}
	e.release()
	// After a slow commit, the engine still gets some time for its other work.
	e.nextCommit = started.Add(max(commitInterval, time.Since(started)+commitInterval/5))
	return nil
}

func (e *engine) writeBodies() (err error) {
	for i := range e.outbox.results {
		r := &e.outbox.results[i]
		if err := e.folder.bodies.Put(store.Item{Line: &r.line, Body: r.body, Exchange: r.exchange}); err != nil {
			return err
		}
	}
	if e.ledger.Bodies, err = e.folder.bodies.Sync(); err != nil {
		return err
	}
	for _, shard := range e.ledger.Bodies.Sealed {
		if err := e.batch.Set(shardKey(shard.Path), appendNumbers(nil, shard.Length), nil); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) writeLines() (err error) {
	for i := range e.outbox.results {
		line := &e.outbox.results[i].line
		if err := e.folder.journal.append(line); err != nil {
			return err
		}
		e.ledger.Outcomes[line.Outcome]++
		e.totals.Done++
		if line.Outcome == core.OK {
			e.totals.Bytes += *line.Size
		} else {
			e.totals.Failed++
		}
	}
	e.ledger.Results, err = e.folder.journal.sync()
	return err
}

// release drops the downloads whose results are now committed, and the hosts that
// have nothing to do until their timers fire.
func (e *engine) release() {
	sweep := !time.Now().Before(e.nextSweep)
	if sweep {
		e.nextSweep = time.Now().Add(sweepInterval)
	}
	for name, h := range e.hosts {
		if h.lane != nil {
			for _, id := range h.settled {
				h.lane.Release(id)
			}
			h.settled = h.settled[:0]
			if h.due() && !h.lane.Empty() {
				if sweep {
					e.wakeups.add(h, false)
				}
				continue
			}
			h.lane.Close()
			h.lane = nil
			if h.size > 0 {
				e.expectTimer(name, h.storedTrigger) // the search may have passed it
			}
		}
		delete(e.hosts, name)
	}
}
