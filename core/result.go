package core

import (
	"crypto/sha256"
	"time"
)

// Result is what became of one URL. Fields that do not apply stay zero.
type Result struct {
	Outcome Outcome
	// Status is the HTTP status of the last answer.
	Status int
	// FinalURL is where redirects led, without credentials. It is empty when
	// there was no redirect.
	FinalURL    string
	ContentType string
	// ETag and LastModified are the last answer's headers of those names.
	ETag, LastModified string
	// Attempts counts all attempts, those of [Request.Attempts] included.
	Attempts int
	// FetchedAt is when the last attempt began. Duration is how long it took,
	// waits left out.
	FetchedAt time.Time
	Duration  time.Duration
	// Error is one sentence for a person, without credentials.
	Error string
	// Exchange describes the last request and its answer, for archives.
	Exchange *Exchange
	// Redirect is the last of the last attempt's redirects. It is set only for a request
	// with an ErrorBody.
	Redirect *Redirect

	// Size and SHA256 describe the body of an [OK] or [NotModified] result, unless it is
	// Unread. The runtime fills in all three; a fetcher leaves them alone, unless it
	// repeats a [NotModified] result of another run, and so knows the first two.
	Size   int64
	SHA256 [sha256.Size]byte
	Unread bool

	// Deferral asks for a wait. Without an Outcome beside it, the URL has no
	// result yet and is offered again afterwards; only Attempts and Status count,
	// and FinalURL and Redirect if the wait is too long.
	Deferral *Deferral
}

// Measured reports whether Size and SHA256 apply.
func (r *Result) Measured() bool { return r.Outcome.Success() && !r.Unread }
