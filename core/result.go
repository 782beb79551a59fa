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

	// Size and SHA256 describe the body of an [OK] result. The runtime works
	// them out from the [Sink]; a fetcher leaves them alone.
	Size   int64
	SHA256 [sha256.Size]byte

	// Deferral asks for a wait. Without an Outcome beside it, the URL has no
	// result yet and is offered again afterwards; only Attempts and Status count.
	Deferral *Deferral
}

// Exchange is one HTTP request and the head of its answer. Headers have the
// layout of net/http's Header.
type Exchange struct {
	// URL is what was requested, normalised and without credentials.
	URL string
	// RequestHeader holds no credentials.
	RequestHeader map[string][]string
	// ResponseHeader is as received, except that Content-Encoding names only
	// the codings that the body in the [Sink] still has.
	ResponseHeader map[string][]string
}
