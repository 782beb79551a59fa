package flowapp

import "github.com/urlflow/urlflow/flowapp/internal/settings"

// budget shares out the process's file descriptors.
type budget struct {
	// requests may be in flight. Each may have a spool file beside its connection.
	requests int
	// connections may be open, with a quarter as many sockets again for look-ups.
	connections int
}

func newBudget(s settings.Settings) budget {
	const (
		reserved = 96 // for the state, the output and the lists
		// perRequest leaves room for the idle connections of hosts between their turns.
		perRequest = 8
	)
	free := max(descriptorLimit()-reserved, 8)
	requests := min(s.Concurrency, free/4)
	return budget{requests: requests, connections: min(max(perRequest*requests, 2048), (free-requests)*4/5)}
}
