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
	// maxNamedPauses keeps a long list from filling the log.
	maxNamedPauses = 10
)

// pauseWatch warns of the first hosts that ask for a long pause, as soon as they do.
type pauseWatch struct {
	fetcher  core.Fetcher
	maxPause time.Duration
	logger   *slog.Logger

	mu    sync.Mutex
	named []string
}

func (w *pauseWatch) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (result core.Result, err error) {
	result, err = w.fetcher.ProcessURL(ctx, req, body)
	// A URL that has ended keeps nobody waiting, unless others are behind it.
	if d := result.Deferral; d != nil && d.Cause == core.Pause && (result.Outcome == "" || req.Queue.Backlog > 1) {
		w.note(d.Host, time.Until(d.Until).Round(time.Second))
	}
	return result, err
}

func (w *pauseWatch) note(host string, pause time.Duration) {
	if pause < longPause || pause > w.maxPause {
		return // so long a pause is not waited for
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.named) == maxNamedPauses || slices.Contains(w.named, host) {
		return
	}
	w.named = append(w.named, host)
	text := fmt.Sprintf("%s asks for a pause of %s, and is waited for up to %s in all. A lower --max-pause ends its URLs as throttled instead", host, pause, w.maxPause)
	if len(w.named) == maxNamedPauses {
		text += ". No further host is named"
	}
	w.logger.Warn(text)
}
