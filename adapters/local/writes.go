package local

import (
	"container/list"
	"sync"
	"time"
)

// longWrite is how long a write takes before it is worth a word.
const longWrite = time.Second

// writes knows which writes to the disk are under way. It is safe for concurrent use.
type writes struct {
	mu   sync.Mutex
	open list.List
}

type write struct {
	began time.Time
	bytes int64
}

// begin notes a write of that many bytes of bodies, until end is called.
func (w *writes) begin(bytes int64) (end func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	place := w.open.PushBack(write{time.Now(), bytes})
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.open.Remove(place)
	}
}

// long reports whether any has gone on for long, and the bytes of those that have.
func (w *writes) long() (found bool, bytes int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for place := w.open.Front(); place != nil; place = place.Next() {
		if write, _ := place.Value.(write); time.Since(write.began) >= longWrite {
			found, bytes = true, bytes+write.bytes
		}
	}
	return found, bytes
}
