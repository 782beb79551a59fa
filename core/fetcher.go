package core

import "context"

// Fetcher downloads URLs. It is the port to implement for another back end.
type Fetcher interface {
	// ProcessURL downloads one URL and writes its body to the sink.
	//
	// A failed download is a [Result] with the fitting [Outcome] and an Error,
	// never an error. A cancelled ctx, a failing sink or another fault of this
	// machine is an error, never a result: the URL is then offered again.
	//
	// The fetcher waits out short delays itself, and returns a [Deferral] for
	// long ones. It returns promptly once ctx is done, and does not touch the
	// sink after returning. It is called from many goroutines at once, and may
	// be called again for a URL whose result was lost in a crash.
	ProcessURL(ctx context.Context, req Request, body Sink) (Result, error)
}

// Request is one URL to download.
type Request struct {
	// URL is as the user gave it, so it may be no URL at all.
	URL string
	// Attempts were spent on the URL before it was deferred.
	Attempts int
	// MaxBody is the size cap in bytes, or zero for none. No more is written to
	// the sink, and a longer body ends as [TooLarge].
	MaxBody int64
	// Queue is nil unless the caller stores deferrals of every [Cause]. Without it,
	// the only deferral is a [Pause].
	Queue *Queue

	// A fetcher may ignore the fields below.

	// HeadersOnly says that nobody wants the body: the result is [OK] once the URL
	// has answered as it would with one.
	HeadersOnly bool
	// Known is the version that the caller has, or zero. If the server says that it is
	// still that one, the download ends as [NotModified].
	Known Version
	// ErrorBody is nil unless the caller keeps an archive of all that was answered. The
	// result then has its Redirect, and if it is an [HTTPError] whose Exchange has a Status
	// other than 2xx, this holds that answer's body as it was sent, up to MaxBody. It may
	// hold an earlier one, so a fetcher rewinds it first.
	ErrorBody Sink
}
