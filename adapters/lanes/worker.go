package lanes

import (
	"errors"
	"fmt"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/core"
)

// work runs queued downloads until there are none left to run.
func (l *Lane) work() {
	for d := l.next(); d != nil; d = l.next() {
		result, body, err := l.fetch(d.request)
		low := l.settle(d, result, body, err)
		if err != nil && l.ctx.Err() == nil {
			l.pool.onFault(err)
		}
		l.notify(low)
	}
	l.notify(true)
}

// next takes the first queued download, or retires the worker.
func (l *Lane) next() *download {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil || l.pool.Saturated() || time.Since(l.offered) > lease {
		l.dropQueue()
	}
	if len(l.queue) == 0 || l.workers > l.pool.config.Load().workers() {
		if l.workers--; l.workers == 0 {
			l.pool.active.Add(-1)
		}
		return nil
	}
	d := l.queue[0]
	l.queue[0], l.queue = nil, l.queue[1:]
	return d
}

// fetch runs one download. The body is nil unless the outcome is OK.
func (l *Lane) fetch(request core.Request) (core.Result, *spool.Body, error) {
	config := l.pool.config.Load()
	request.MaxBody = config.MaxBody
	body := l.pool.spool.New(config.MaxBody)
	result, err := config.Fetcher.ProcessURL(l.ctx, request, body)

	// The sink knows best what happened to it, whatever the fetcher made of that.
	switch sinkErr := body.Finish(); {
	case errors.Is(sinkErr, spool.ErrTooLarge):
		result.Outcome, result.Deferral, err = core.TooLarge, nil, nil
		result.Error = fmt.Sprintf("the body is over %d bytes", config.MaxBody)
	case sinkErr != nil:
		err = sinkErr
	}
	if err == nil && result.Outcome == core.OK {
		result.Size, result.SHA256 = body.Size(), body.SHA256()
		return result, body, nil
	}
	body.Release()
	if err == nil {
		// A failure beside a cancellation may well be its doing.
		err = l.ctx.Err()
	}
	return result, nil, err
}

// settle records how a download ended, and reports whether the lane runs low.
func (l *Lane) settle(d *download, result core.Result, body *spool.Body, err error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	d.result, d.body, d.held = &result, body, resultBytes
	if body != nil {
		d.held += body.Held()
	}
	l.pool.heldBytes.Add(d.held)
	if closed := l.downloads[d.id] != d; closed || err != nil {
		l.forget(d)
	}
	if pause := result.Deferral; err != nil || pause != nil && pause.Host == l.host {
		l.dropQueue()
	}
	return len(l.queue) == l.pool.config.Load().workers() || result.Deferral != nil
}
