// Package wait has the waits that a context can end.
package wait

import (
	"context"
	"time"
)

// IsClosed reports whether a wait for c would end at once.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Closed waits for done to be closed, which as a rule it already is.
func Closed(ctx context.Context, done <-chan struct{}) error {
	if IsClosed(done) {
		return nil
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// For waits for a length of time.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
