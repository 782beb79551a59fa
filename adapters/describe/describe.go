// Package describe is a fetcher that fetches nothing. It tries out a pipeline,
// and measures everything but the network.
package describe

import (
	"context"
	"fmt"
	"time"
	"unicode"

	"github.com/urlflow/urlflow/core"
)

// Fetcher answers any text with its length in bytes and its number of digits.
type Fetcher struct{}

var _ core.Fetcher = Fetcher{}

// ProcessURL implements [core.Fetcher].
func (Fetcher) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	if err := ctx.Err(); err != nil {
		return core.Result{}, err
	}
	digits := 0
	for _, r := range req.URL {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	text := fmt.Appendf(nil, "length: %d, digits: %d", len(req.URL), digits)
	result := core.Result{Outcome: core.OK, Attempts: req.Attempts + 1, FetchedAt: time.Now()}
	if req.MaxBody > 0 && int64(len(text)) > req.MaxBody {
		result.Outcome, result.Error = core.TooLarge, fmt.Sprintf("the body is over %d bytes", req.MaxBody)
		return result, nil
	}
	result.ContentType = "text/plain; charset=utf-8"
	_, err := body.Write(text)
	return result, err
}
