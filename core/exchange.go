package core

import (
	"net/netip"
	"time"
)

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

	// The fields below are of use only to a request with an ErrorBody.

	// Status is that of the answer, or zero if it is the result's.
	Status int
	// Sent is when the request was made, or zero if that is the result's FetchedAt.
	Sent time.Time
	// Address is the server's, if it is known.
	Address netip.Addr
	// Undone has the headers that are not in ResponseHeader because the body is no
	// longer as they say, such as Content-Encoding and Transfer-Encoding.
	Undone map[string][]string
	// Cut is set if only the start of the body was kept. That of an [OK] result never is.
	Cut bool
}

// Redirect is an answer that led to another URL.
type Redirect struct {
	Exchange
	// Body is short, and as it was sent.
	Body []byte
	// Before is the redirect that led to this one, if any.
	Before *Redirect
}
