package origin

import (
	"net/http"
	"slices"
	"time"
)

// Request is one line of the log.
type Request struct {
	Time time.Time
	// Host is the address that was reached. Path includes the query.
	Host, Path string
	URL, Proto string
	Header     http.Header
	// Client is the far end's address, which tells connections apart.
	Client string
}

// Log is requests in order of arrival.
type Log []Request

// Pages leaves out the requests for robots.txt.
func (l Log) Pages() Log {
	return slices.DeleteFunc(slices.Clone(l), func(r Request) bool { return r.Path == robotsPath })
}

// Paths lists what was requested.
func (l Log) Paths() []string {
	var paths []string
	for _, r := range l {
		paths = append(paths, r.Path)
	}
	return paths
}

// CountByURL is how often each URL was requested.
func (l Log) CountByURL() map[string]int {
	counts := map[string]int{}
	for _, r := range l {
		counts[r.URL]++
	}
	return counts
}

// ByHost splits the log into that of each host.
func (l Log) ByHost() map[string]Log {
	logs := map[string]Log{}
	for _, r := range l {
		logs[r.Host] = append(logs[r.Host], r)
	}
	return logs
}

// Lead is the most by which any stretch of one host's requests was shorter than
// rate a second allows. A client that keeps the rate leads by no more than the
// longest delay of a request on its way; a faster one leads ever more.
func (l Log) Lead(rate float64) time.Duration {
	interval := time.Duration(float64(time.Second) / rate)
	var worst time.Duration
	for _, requests := range l.ByHost() {
		var lead time.Duration
		for i := 1; i < len(requests); i++ {
			lead = max(0, lead+interval-requests[i].Time.Sub(requests[i-1].Time))
			worst = max(worst, lead)
		}
	}
	return worst
}
