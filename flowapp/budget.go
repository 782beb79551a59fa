package flowapp

import (
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

// maxStalled bounds the memory of the requests, and of the hosts, that only wait.
const maxStalled = 4096

// budget shares out the process's file descriptors.
type budget struct {
	// requests may be in flight. Each may have a spool file beside its connection.
	requests int
	// stalled more may be waiting for a silent server.
	stalled int
	// connections may be open, with a quarter as many sockets again for look-ups.
	connections int
}

func newBudget(s settings.Settings) budget {
	const (
		reserved = 96 // for the state, the output and the lists
		// perRequest leaves room for the idle connections of hosts between their requests.
		perRequest = 8
	)
	free := max(descriptorLimit()-reserved, 8)
	b := budget{requests: min(s.Concurrency, free/4)}
	usual, most := max(perRequest*b.requests, 2048), (free-b.requests)*4/5
	if !s.Chosen("concurrency") {
		// A stalled request too may have a spool file.
		b.stalled = min(maxStalled, max(most-2*b.requests, 0)/3)
	}
	b.connections = min(usual+b.stalled/2, (free-b.requests-b.stalled)*4/5)
	return b
}

func limits(s settings.Settings) httpfetch.Limits {
	b := newBudget(s)
	l := httpfetch.Limits{
		Rate: s.Rate, HostRates: s.HostRates(), HostConcurrency: s.HostConcurrency,
		AddressRate: s.AddressRate, AddressConcurrency: s.AddressConcurrency, Concurrency: b.requests, MaxStalled: b.stalled,
		BytesPerSecond: int64(s.LimitRate),
	}
	if s.Rate == 0 && !s.Chosen("address-rate") {
		l.AddressRate = 0
	}
	return l
}
