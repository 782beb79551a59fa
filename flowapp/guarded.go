package flowapp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// guarded makes a fetcher's panic, or a result that it may not give, cost one URL
// and not the process.
type guarded struct {
	fetcher core.Fetcher
	logger  *slog.Logger
}

func (g *guarded) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (result core.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			g.logger.Error("the fetcher panicked", "url", results.Redact(req.URL), "cause", cause, "stack", string(debug.Stack()))
			result, err = broken(req, "the fetcher panicked; the log has its stack"), nil
		}
	}()
	if result, err = g.fetcher.ProcessURL(ctx, req, body); err == nil && result.Outcome != core.OK {
		checkOutcome(req, &result)
	}
	return result, err
}

func checkOutcome(req core.Request, result *core.Result) {
	deferred := result.Outcome == "" && result.Deferral != nil
	if result.Outcome == core.NotModified && req.Known == (core.Version{}) && result.SHA256 == [sha256.Size]byte{} {
		*result = broken(req, "the fetcher says that a body which nobody has is not modified")
	} else if !deferred && !slices.Contains(core.Outcomes(), result.Outcome) {
		*result = broken(req, fmt.Sprintf("the fetcher gave the unknown outcome %.40q", result.Outcome))
	}
}

func broken(req core.Request, reason string) core.Result {
	return core.Result{Outcome: core.BadResponse, Attempts: req.Attempts + 1, Error: reason}
}
