package lanes

import (
	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// Output is [core.Output] for a runtime that stores bodies.
type Output interface {
	HasRoom() bool
	Emit(Finished) error
	// Cell returns a column of a queued entry's row, or nothing if the row lacks it.
	Cell(entry core.Entry, column string) (string, error)
}

// Finished is an entry with its final result.
type Finished struct {
	Entry  core.Entry
	Result core.Result
	// Body is that of an OK result, unless it is unread or discarded, or of an error answer that is
	// archived. It is valid until the entry is released or the lane is closed.
	Body *spool.Body
	// Earlier is set if the outcome is NotModified.
	Earlier *results.Earlier
}

// Ports returns the ports of the lane's host. A nil lane serves for the arrival of
// a URL, which downloads nothing.
func (l *Lane) Ports(state core.State, timers core.Timers, output Output) core.Ports {
	p := &ports{Lane: l, state: state, output: output}
	return core.Ports{State: state, Timers: timers, Output: p, Downloads: p}
}

// ports hands over each result that the core emits together with its body.
type ports struct {
	*Lane
	state  core.State
	output Output
}

func (p *ports) Start(entries []core.Entry) {
	p.start(entries, p.state.Batch(), p.state.Len(), p.output)
}

func (p *ports) HasRoom() bool { return p.output.HasRoom() }

func (p *ports) Emit(entry core.Entry, result core.Result) error {
	finished := Finished{Entry: entry, Result: result}
	// The core's own results, such as Throttled, have no download.
	if p.Lane != nil && (result.Outcome.Success() || result.Outcome == core.HTTPError) {
		finished.Body, finished.Earlier = p.kept(entry.ID)
	}
	return p.output.Emit(finished)
}
