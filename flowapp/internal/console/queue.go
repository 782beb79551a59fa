package console

import (
	"io"
	"sync"
	"time"
)

const (
	// maxQueued is how much waits for a reader that is behind.
	maxQueued = 4 << 20
	// chunk is written at a time, so that a slow reader can be told from one that has stopped.
	chunk = 4 << 10
)

// queue is a writer that never waits for its reader. When it is full it drops the
// oldest writes, whole, so that the last words of a run are kept. It is safe for
// concurrent use.
type queue struct {
	out io.Writer
	// moved has a token when something was written.
	moved chan struct{}

	mu      sync.Mutex
	texts   [][]byte
	bytes   int
	dropped int
	// idle is nil unless a goroutine is writing, and is closed when that ends.
	idle chan struct{}
}

func newQueue(out io.Writer) *queue { return &queue{out: out, moved: make(chan struct{}, 1)} }

func (q *queue) Write(text []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.texts, q.bytes = append(q.texts, append([]byte(nil), text...)), q.bytes+len(text)
	for ; q.bytes > maxQueued && len(q.texts) > 1; q.dropped++ {
		q.pop()
	}
	if q.idle == nil {
		q.idle = make(chan struct{})
		go q.drain()
	}
	return len(text), nil
}

func (q *queue) pop() (text []byte) {
	text, q.texts[0], q.texts = q.texts[0], nil, q.texts[1:]
	q.bytes -= len(text)
	return text
}

func (q *queue) drain() {
	for text := q.next(); text != nil; text = q.next() {
		_, _ = q.out.Write(text) // there is nowhere else to report a failure
		select {
		case q.moved <- struct{}{}:
		default:
		}
	}
}

// next returns nil once the queue is empty.
func (q *queue) next() (text []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.texts) > 0 && len(text) < chunk {
		text = append(text, q.pop()...)
	}
	if text == nil {
		close(q.idle)
		q.idle = nil
	}
	return text
}

// takeDropped returns how many writes were dropped since its last call.
func (q *queue) takeDropped() (dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	dropped, q.dropped = q.dropped, 0
	return dropped
}

func (q *queue) flush(limit time.Duration) {
	q.mu.Lock()
	idle := q.idle
	q.mu.Unlock()
	for idle != nil {
		select {
		case <-q.moved:
		case <-idle:
			return
		case <-time.After(limit):
			return
		}
	}
}
