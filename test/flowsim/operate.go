package flowsim

import (
	"fmt"
	"math/bits"
	"os"
	"slices"
	"time"
)

// Send appends messages to the input queue, all at one moment.
func (w *Worker) Send(messages ...Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range messages {
		w.sent++
		key, partition := w.route(m)
		s := &w.partitions[partition].store
		s.input = append(s.input, message{
			id:      fmt.Sprintf("queue:%d-%s:0", w.sent, w.pipeline.input.id),
			key:     key,
			payload: m.row(w.pipeline.input.schema).Encode(),
		})
	}
}

// Partition is the index of the partition that a host's messages go to.
func (w *Worker) Partition(host string) int {
	_, partition := w.route(Message{Host: &host})
	return partition
}

func (w *Worker) route(m Message) (key string, partition int) {
	key, hash := m.key(w.pipeline.GroupBy)
	index, _ := bits.Mul64(hash, uint64(len(w.partitions)))
	return key, int(index)
}

// Inherit stores a host's state and timers, as if an earlier program had left them.
func (w *Worker) Inherit(host, stateName string, state []byte, triggers ...time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	key, partition := w.route(Message{Host: &host})
	s := &w.partitions[partition].store
	s.states[stateID{stateName, key}] = state
	for _, trigger := range triggers {
		for stream := range w.pipeline.TimerStreams {
			s.arm(timer{stream: stream, key: key, trigger: uint64(trigger.Unix())})
		}
	}
}

// SetDynamic replaces the settings in the dynamic spec, and waits until every job has them.
func (w *Worker) SetDynamic(settings Settings) {
	w.tb.Helper()
	w.order(func(o *orders) { o.settings = settings })
}

// Drain tells every job that it is draining. The jobs stay, and get messages but no timers.
func (w *Worker) Drain() {
	w.tb.Helper()
	w.order(func(o *orders) { o.draining = true })
}

// Pause removes every job.
func (w *Worker) Pause() {
	w.tb.Helper()
	w.order(func(o *orders) { o.paused = true })
}

// Resume starts new jobs after [Worker.Drain] or [Worker.Pause].
func (w *Worker) Resume() {
	w.tb.Helper()
	w.order(func(o *orders) { o.draining, o.paused = false, false })
}

func (w *Worker) order(change func(*orders)) {
	w.tb.Helper()
	w.mu.Lock()
	change(&w.orders)
	w.orders.version++
	w.mu.Unlock()
	w.Await("every job to obey", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return !slices.ContainsFunc(w.partitions, func(p *partition) bool { return p.obeyed != w.orders.version })
	})
}

// Status counts what is committed.
type Status struct {
	// Messages, Timers and States are waiting in all the partitions.
	Messages, Timers, States int
	// Rows were emitted, and Firings is the number of timers consumed.
	Rows, Firings int
	// Faults are yet to be injected.
	Faults int
}

// Status returns the counts of one moment.
func (w *Worker) Status() Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := Status{Rows: len(w.rows), Firings: w.firings, Faults: len(w.deck.faults)}
	for _, p := range w.partitions {
		s.Messages += len(p.store.input)
		s.Timers += len(p.store.timers)
		s.States += len(p.store.states)
	}
	return s
}

// Rows returns the output queue so far.
func (w *Worker) Rows() []Row {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.rows)
}

// Finish waits until a finite pipeline would be complete, with no message or timer
// left. It requires that no state is left either, and returns every row so far.
func (w *Worker) Finish() []Row {
	w.tb.Helper()
	w.Await("the pipeline to complete", func() bool { s := w.Status(); return s.Messages+s.Timers == 0 })
	if s := w.Status(); s.States > 0 {
		w.tb.Fatalf("state is left with no timer: %+v", s)
	}
	return w.Rows()
}

// Await polls until the condition holds, and stops the test if the pipeline fails.
func (w *Worker) Await(what string, holds func() bool) {
	w.tb.Helper()
	for began := time.Now(); ; time.Sleep(2 * pollInterval) {
		done := holds()
		switch err := w.failure(); {
		case err != nil:
			w.failureSeen = true
			w.tb.Fatalf("while waiting for %s: %v", what, err)
		case done:
			return
		case time.Since(began) > w.Patience:
			w.tb.Fatalf("waited %s for %s: %+v", w.Patience, what, w.Status())
		}
	}
}

// Failure waits for the pipeline to fail, in a test that expects it to, and returns why.
func (w *Worker) Failure() error {
	w.tb.Helper()
	select {
	case <-w.ctx.Done():
	case <-time.After(w.Patience):
		w.tb.Fatalf("waited %s for the pipeline to fail: %+v", w.Patience, w.Status())
	}
	w.failureSeen = true
	return w.failure()
}

// Log is what the companions have written to standard output and standard error.
func (w *Worker) Log() string {
	w.tb.Helper()
	text, err := os.ReadFile(w.logPath)
	if err != nil {
		w.tb.Fatal(err)
	}
	return string(text)
}

// Port is the port of the first companion, once it serves.
func (w *Worker) Port() int {
	w.tb.Helper()
	var p *process
	w.Await("the companion to serve", func() bool { p = w.companions[0].serving.Load(); return p != nil })
	return p.port
}
