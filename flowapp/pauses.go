package flowapp

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/urlflow/urlflow/core"
)

const (
	// longPause is when a run without a progress line begins to look like a hang.
	longPause = 10 * time.Second
	// maxNamedPauses in an hour keep a long list from filling the log.
	maxNamedPauses = 10
)

// pauseWarner names the hosts that ask for a long pause. It is safe for concurrent use.
type pauseWarner struct {
	logger *slog.Logger

	mu    sync.Mutex
	named []string
	since time.Time
}

func (w *pauseWarner) note(host string, until time.Time, maxPause time.Duration) {
	pause := time.Until(until).Round(time.Second)
	if pause < longPause || pause > maxPause {
		return // so long a pause is not waited for
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.since) > time.Hour {
		w.named, w.since = nil, time.Now()
	}
	if len(w.named) == maxNamedPauses || slices.Contains(w.named, host) {
		return
	}
	w.named = append(w.named, host)
	text := fmt.Sprintf("%s asks for a pause of %s, and is waited for up to %s in all. A lower --max-pause ends its URLs as throttled instead", host, pause, maxPause)
	if len(w.named) == maxNamedPauses {
		text += ". No further host is named this hour"
	}
	w.logger.Warn(text)
}

// pauseWatch tells a warner of a fetcher's pauses, as soon as they begin.
type pauseWatch struct {
	fetcher  core.Fetcher
	warner   *pauseWarner
	maxPause time.Duration
}

func (w *pauseWatch) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (result core.Result, err error) {
	result, err = w.fetcher.ProcessURL(ctx, req, body)
	// A URL that has ended keeps nobody waiting, unless others are behind it.
	if d := result.Deferral; d != nil && d.Cause == core.Pause && (result.Outcome == "" || req.Queue.Backlog > 1) {
		w.warner.note(d.Host, d.Until, w.maxPause)
	}
	return result, err
}
