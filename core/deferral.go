package core

import "time"

// Deferral is a wait that is not worth a place in memory. It is stored, so it
// survives a restart.
type Deferral struct {
	// Host is waited for. If it is the batch's own host the whole batch waits;
	// otherwise, as with a redirect's target or a [Retry], only this URL does. A
	// fetcher may therefore give an origin, which is no batch's host, to hold one URL.
	Host  string
	Until time.Time

	// The fields below are set only in answer to a request with a [Queue].

	Cause Cause
	// Resume is the fetcher's own note of how far the URL has come. It is stored,
	// so it holds no secret but those of URLs.
	Resume string
	// Answered is when the URL's own host last answered, as far as the fetcher knows.
	Answered time.Time
	// Outage is set if the cause is [Down].
	Outage Outage
}

// Cause is why a URL is deferred. The values are stored.
type Cause int

const (
	// Pause means that the host has asked to be left alone. Pauses add up, to at
	// most [Policy.MaxPause].
	Pause Cause = iota
	// Busy means that other URLs are ahead at the host or its address. It is no
	// trouble, and a runtime may end the wait early.
	Busy
	// Retry means that an attempt has failed. The URL goes behind the untried ones.
	Retry
	// Down means that the host does not answer. The fetcher decides when to give it up.
	Down
)

// Outage is a time in which a server gives no answer.
type Outage struct {
	// Origin is the server's scheme, host and port.
	Origin string
	// Deadline is when it is expected to be given up.
	Since, Deadline time.Time
}

// Queue tells a fetcher about the durable queue that a URL comes from. Waiting there
// is free, so the fetcher should answer with a [Deferral] wherever it would wait.
type Queue struct {
	// Resume is that of the URL's last deferral. A runtime that is short of room may drop it.
	Resume string
	// Backlog is the number of the host's URLs that have yet to begin, this one included.
	Backlog int
	// Urgent is set for the few hosts whose backlogs take longest, and so decide
	// when the work ends. They should go first.
	Urgent bool
	// Answered is when the host last answered, and Outage the one that it is in.
	// Either may be zero.
	Answered time.Time
	Outage   Outage
	// MaxPause is the longest that any server may be waited for.
	MaxPause time.Duration
	// Admitted is to be called once the URL no longer waits for its own host. With
	// more, which says that the host has room for another, the runtime starts the next
	// URL at once; otherwise it does when one ends. It may be called again, but not
	// after ProcessURL has returned.
	Admitted func(more bool)
}
