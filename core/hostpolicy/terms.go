package hostpolicy

import (
	"math"
	"time"
)

// leastPatience is how long any server is waited for, unless the user allows less.
const leastPatience = time.Minute

// Terms say how long an origin that does not answer is borne with.
type Terms struct {
	// Patience is how long it is waited for, from the first of its failures.
	Patience time.Duration
	// firstWait is the least time between probes.
	firstWait time.Duration
	// The breaker opens after this many failures in a row.
	opensAfter int
	// slowLimit ends the wait for an origin whose failures take so long that they are few.
	slowLimit time.Duration
}

// Patient returns the terms for a caller to whom waiting is free. An origin that
// has never answered gets a minute. One that has gets as long as its backlog would
// take, and at least a minute. Neither gets more than limit.
func Patient(answered bool, backlog, limit, firstWait time.Duration) Terms {
	if !answered {
		return Terms{Patience: min(leastPatience, limit), firstWait: firstWait, opensAfter: 1, slowLimit: leastPatience}
	}
	return Terms{
		Patience: min(max(backlog, leastPatience), limit), firstWait: firstWait,
		opensAfter: enoughFailures / 2, slowLimit: max(limit, leastPatience),
	}
}

// Brief returns the terms for a caller that waits in memory. They ask only that the
// failures last more than a moment.
func Brief(firstWait time.Duration) Terms {
	return Terms{Patience: 6 * firstWait, firstWait: firstWait, opensAfter: enoughFailures, slowLimit: math.MaxInt64}
}
