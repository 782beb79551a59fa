// Package core decides what happens to a URL between its arrival and its one
// result.
//
// URLs are grouped by host. A host's URLs wait in a [Batch] in durable state
// until a timer flushes it; each URL then leaves the state in the same commit
// that emits its [Result]. There are two use cases, [Policy.URLArrived] and
// [Policy.TimerFired]. A runtime calls them with the time and with the [Ports]
// of one host, and commits what they did, whole or not at all.
//
// The package does no I/O, starts no goroutine, and reads neither a clock nor a
// source of randomness. To download in another way, implement [Fetcher].
package core
