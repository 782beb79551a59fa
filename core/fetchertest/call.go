package fetchertest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/core"
)

// errMisbehaved marks what is wrong whatever was expected of a call.
var errMisbehaved = errors.New("ProcessURL misbehaved")

// call is how one call of the fetcher ended.
type call struct {
	result core.Result
	err    error
	body   string
	// longest is the most that the sink ever held.
	longest int
}

func (s *suite) call(ctx context.Context, req core.Request, body *sink) call {
	s.mu.Lock()
	s.sinks = append(s.sinks, body)
	s.mu.Unlock()

	ended := make(chan call, 1)
	go func() {
		var c call
		defer func() {
			if cause := recover(); cause != nil {
				c.err = fmt.Errorf("%w: it panicked: %v", errMisbehaved, cause)
			}
			c.body, c.longest = body.seal()
			ended <- c
		}()
		c.result, c.err = s.Fetcher.ProcessURL(ctx, req, body)
	}()
	select {
	case c := <-ended:
		return c
	case <-time.After(s.Patience):
		return call{err: fmt.Errorf("%w: it did not return within %s", errMisbehaved, s.Patience)}
	}
}

func (c call) wantBody(want string) error {
	switch {
	case c.err != nil:
		return c.err
	case c.result.Outcome != core.OK:
		return fmt.Errorf("it ended as %q: %s", c.result.Outcome, c.result.Error)
	case c.body != want:
		return fmt.Errorf("the body is %.80q, want %.80q", c.body, want)
	}
	return nil
}

func (c call) wantError(cause string) error {
	switch {
	case errors.Is(c.err, errMisbehaved):
		return fmt.Errorf("after %s, %w", cause, c.err)
	case c.err == nil:
		return fmt.Errorf("%s gave the result %q, and no error", cause, c.result.Outcome)
	}
	return nil
}

// sink notes how it is used.
type sink struct {
	// A broken sink fails every write. A slow one lets other downloads run before its first.
	broken, slow bool
	usedLate     atomic.Bool

	mu      sync.Mutex
	data    []byte
	longest int
	sealed  bool
}

func (k *sink) Write(p []byte) (int, error) {
	k.use(func() {
		if k.slow && k.longest == 0 {
			time.Sleep(moment)
		}
		k.data = append(k.data, p...)
		k.longest = max(k.longest, len(k.data))
	})
	if k.broken {
		return 0, errors.New("the sink is broken on purpose")
	}
	return len(p), nil
}

func (k *sink) Rewind() error {
	k.use(func() { k.data = nil })
	return nil
}

func (k *sink) use(change func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.sealed {
		k.usedLate.Store(true)
	}
	change()
}

func (k *sink) seal() (body string, longest int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.sealed = true
	return string(k.data), k.longest
}
