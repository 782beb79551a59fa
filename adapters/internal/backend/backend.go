// Package backend has what the fetchers in this module share.
package backend

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/urlflow/urlflow/core"
)

// Failure is an error that is the URL's own.
type Failure struct {
	Outcome core.Outcome
	Reason  string
}

// Fail returns a [*Failure].
func Fail(outcome core.Outcome, format string, args ...any) error {
	return &Failure{outcome, fmt.Sprintf(format, args...)}
}

func (f *Failure) Error() string { return f.Reason }

// Ending returns the outcome.
func (f *Failure) Ending() core.Outcome { return f.Outcome }

// ending is a [*Failure], or its like from another module.
type ending interface {
	error
	Ending() core.Outcome
}

// OutcomeOf is empty unless the error is the URL's own.
func OutcomeOf(err error) core.Outcome {
	if failure, ok := errors.AsType[ending](err); ok {
		return failure.Ending()
	}
	return ""
}

// Conclude ends a download by the contract of [core.Fetcher]: no error is OK, a
// [*Failure] is a result, and any other error or the end of ctx is an error.
func Conclude(ctx context.Context, result core.Result, err error) (core.Result, error) {
	failure, isFailure := errors.AsType[ending](err)
	switch {
	case ctx.Err() != nil:
		return core.Result{}, ctx.Err()
	case err == nil:
		result.Outcome = core.OK
	case isFailure:
		result.Outcome, result.Error = failure.Ending(), failure.Error()
	default:
		return core.Result{}, err
	}
	return result, nil
}

// Save copies a body to the sink. It fails with a [*Failure] if the body is over
// limit, unless that is zero, or cannot be read to its end.
func Save(ctx context.Context, sink core.Sink, body io.Reader, limit int64) error {
	buffer := make([]byte, 16<<10)
	for size := int64(0); ctx.Err() == nil; {
		n, readErr := body.Read(buffer)
		if size += int64(n); limit > 0 && size > limit {
			return Fail(core.TooLarge, "the body is over the limit of %d bytes", limit)
		}
		if _, err := sink.Write(buffer[:n]); err != nil {
			return fmt.Errorf("write the body: %w", err)
		}
		switch {
		case errors.Is(readErr, io.EOF):
			return nil
		case OutcomeOf(readErr) != "":
			return readErr
		case readErr != nil:
			return Fail(core.Truncated, "the body broke off after %d bytes: %v", size, readErr)
		}
	}
	return ctx.Err()
}
