package local

import (
	"context"
	"fmt"
	"sync"

	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/results"
)

// A delivery is as large as it is because sorted writes are much cheaper than random ones.
const (
	maxDeliveryRows  = 8192
	maxDeliveryBytes = 2 << 20
)

// row is a row of input, made ready for the engine on the reader's goroutine.
type row struct {
	id        results.RowID
	url, meta string
	// host is empty in a bad row, and problem says why.
	host, problem string
}

// delivery is what was read since the engine last looked.
type delivery struct {
	rows  []row
	bytes int
	// completed has the keys of the inputs whose last rows these are.
	completed []string
	// onDisk is set while the input that is being read is.
	onDisk bool
	// last is set when nothing will follow, and err if that is because reading failed.
	last bool
	err  error
}

// inbox reads the inputs on a goroutine of its own, a bounded way ahead of the engine.
type inbox struct {
	hostOf func(string) (string, error)
	// filled has a token when there may be something to take, and emptied when there may be room.
	filled, emptied signal

	mu   sync.Mutex
	next delivery
}

// signal wakes a goroutine. Signals sent while it is busy merge into one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// startInbox reads until ctx ends. It is not waited for, because a read of
// standard input cannot be interrupted.
func startInbox(ctx context.Context, inputs []lists.Input, hostOf func(string) (string, error), filled signal) *inbox {
	in := &inbox{hostOf: hostOf, filled: filled, emptied: newSignal()}
	go func() {
		err := in.read(ctx, inputs)
		in.update(func(d *delivery) { d.last, d.err = true, err })
	}()
	return in
}

func (in *inbox) read(ctx context.Context, inputs []lists.Input) error {
	for _, input := range inputs {
		in.update(func(d *delivery) { d.onDisk = input.OnDisk })
		for _, list := range input.Lists() {
			err := list.Each(func(r lists.Row) bool { return in.put(ctx, in.prepare(list.Name, r)) })
			if err != nil || ctx.Err() != nil {
				return err
			}
		}
		in.update(func(d *delivery) { d.completed = append(d.completed, input.Key) })
	}
	return nil
}

func (in *inbox) prepare(source string, r lists.Row) row {
	prepared := row{url: r.URL, meta: r.Meta, problem: r.Problem}
	if r.Problem != "" {
		prepared.id = results.RowID(r.Digest[:len(prepared.id)])
	} else {
		prepared.id = results.NewRowID(r.URL, r.Meta)
		host, err := in.hostOf(r.URL)
		if err == nil {
			prepared.host = host
			return prepared
		}
		prepared.problem = err.Error()
	}
	if r.Line > 0 {
		prepared.problem = fmt.Sprintf("%s, line %d: %s", source, r.Line, prepared.problem)
	}
	return prepared
}

// put adds a row, and then waits for room for the next. It reports false once ctx has ended.
func (in *inbox) put(ctx context.Context, r row) bool {
	if ctx.Err() != nil {
		return false
	}
	var full bool
	in.update(func(d *delivery) {
		d.rows = append(d.rows, r)
		d.bytes += len(r.url) + len(r.meta)
		full = d.full()
	})
	for full {
		select {
		case <-ctx.Done():
			return false
		case <-in.emptied:
			in.update(func(d *delivery) { full = d.full() })
		}
	}
	return true
}

func (d *delivery) full() bool { return len(d.rows) >= maxDeliveryRows || d.bytes >= maxDeliveryBytes }

func (in *inbox) update(change func(*delivery)) {
	in.mu.Lock()
	change(&in.next)
	in.mu.Unlock()
	in.filled.send()
}

// take never waits. The reader goes on in spare, the rows of an earlier delivery.
func (in *inbox) take(spare []row) delivery {
	clear(spare)
	in.mu.Lock()
	taken := in.next
	in.next = delivery{rows: spare[:0], onDisk: taken.onDisk}
	in.mu.Unlock()
	in.emptied.send()
	return taken
}
