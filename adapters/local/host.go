package local

import (
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// host is one that is in memory, because it has a lane or uncommitted changes.
type host struct {
	*pebblestate.Host
	engine *engine
	// lane is nil until a timer fires.
	lane *lanes.Lane
	// committing has the entries that leave the queue in the commit under way.
	committing []core.EntryID
	// woken is set while it is among the wakeups.
	woken atomic.Bool
}

var (
	_ core.Timers  = (*host)(nil)
	_ lanes.Output = (*host)(nil)
)

func (e *engine) host(name string) (*host, error) {
	if h := e.hosts[name]; h != nil {
		return h, nil
	}
	stored, err := e.state.Load(name)
	if err != nil {
		return nil, err
	}
	e.backlogs.forget(stored.Batch())
	h := &host{Host: stored, engine: e}
	e.hosts[h.Name()] = h
	return h, nil
}

func (h *host) ports() core.Ports { return h.lane.Ports(h.Host, h, h) }

// Arm leaves the index to SaveTimer, which keeps only the last timer. A host that
// is downloading keeps its place there, since its lane wakes it. One that its lane
// turned away goes to the back, behind the hosts that are waiting.
func (h *host) Arm(at time.Time) (time.Time, error) {
	trigger := h.Batch().Trigger
	if !at.After(h.engine.now) && h.due() && !trigger.IsZero() && h.lane != nil && h.lane.Busy() {
		return trigger, nil
	}
	return at, nil
}

// due reports whether the host has work that needs no waiting for.
func (h *host) due() bool { return h.Len() > 0 && !h.Batch().Trigger.After(h.engine.now) }

func (h *host) HasRoom() bool { return h.engine.outbox.hasRoom() }

func (h *host) Emit(finished lanes.Finished) (err error) {
	if finished.Entry.Meta, err = h.Meta(finished.Entry); err != nil {
		return err
	}
	h.engine.outbox.add(h.Name(), finished)
	h.engine.folder.parts.Forget(finished.Entry.URL)
	return nil
}

func (h *host) Cell(entry core.Entry, column string) (string, error) {
	meta, err := h.Meta(entry)
	cell, found := metajson.Cell(meta, column)
	if e := h.engine; !found && err == nil && !e.lackedCell {
		// A list is checked as it is read, but queued rows may be older than the flag.
		e.lackedCell = true
		e.config.Logger.Warn("bodies are not checked where their rows lack the column of checksums", "column", column, "first", results.Redact(entry.URL))
	}
	return cell, err
}

// release drops the downloads whose results are now committed. It unloads a host that
// has nothing to do until its timer fires, and reports that.
func (h *host) release() (unloaded bool) {
	for _, id := range h.committing {
		h.lane.Release(id)
	}
	h.committing = nil
	if h.Changed() || h.lane != nil && h.due() && !h.lane.Empty() {
		return false
	}
	if h.lane != nil {
		h.lane.Close()
		h.lane = nil
	}
	h.Unload()
	return true
}
