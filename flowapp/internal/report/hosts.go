package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/adapters/results"
)

const (
	// maxHosts is how many hosts are counted exactly.
	maxHosts = 100_000
	// listedHosts is how many leaders of each ranking are in [Report.Hosts].
	listedHosts = 500
	// topHosts is the length of a short list.
	topHosts = 10
)

// Host sums up the results of one host.
type Host struct {
	Host string `json:"host"`
	Counts
	// Timed results have a duration; MeanMS and MaxMS are 0 if there is none.
	Timed  int64   `json:"timed"`
	MeanMS int64   `json:"mean_ms"`
	MaxMS  int64   `json:"max_ms"`
	Sample *Sample `json:"sample,omitempty"`

	totalMS int64
}

// ranking scores a host, the highest first, if it belongs in the ranking at all.
type ranking func(*Host) (score int64, belongs bool)

func busiest(h *Host) (int64, bool) { return h.Results, true }
func failing(h *Host) (int64, bool) { return h.Failed, h.Failed > 0 }
func slowest(h *Host) (int64, bool) { return h.MeanMS, h.Timed > 0 }

// hostTable holds at most limit hosts. When it is full it forgets all but the
// leaders of each ranking; a host that comes again is then counted from zero.
type hostTable struct {
	limit  int
	byName map[string]*Host
	forgot bool
}

func newHostTable(limit int) *hostTable {
	return &hostTable{limit: limit, byName: map[string]*Host{}}
}

func (t *hostTable) add(line *results.Line, one Counts) {
	if line.Host == "" {
		return
	}
	h := t.host(excerpt(line.Host))
	h.add(one)
	if line.DurationMS != nil {
		h.Timed++
		h.totalMS += *line.DurationMS
		h.MeanMS, h.MaxMS = (h.totalMS+h.Timed/2)/h.Timed, max(h.MaxMS, *line.DurationMS)
	}
	if h.Sample == nil {
		h.Sample = sampleOf(line)
	}
}

func (t *hostTable) host(name string) *Host {
	if h := t.byName[name]; h != nil {
		return h
	}
	if len(t.byName) >= t.limit {
		t.byName, t.forgot = t.leaders(t.limit/10), true
	}
	h := &Host{Host: name}
	t.byName[name] = h
	return h
}

// leaders are the first n hosts of each ranking.
func (t *hostTable) leaders(n int) map[string]*Host {
	leaders := map[string]*Host{}
	for _, rank := range []ranking{busiest, failing, slowest} {
		for _, h := range first(t.byName, n, rank) {
			leaders[h.Host] = h
		}
	}
	return leaders
}

func first(hosts map[string]*Host, n int, rank ranking) []*Host {
	type entry struct {
		score int64
		host  *Host
	}
	entries := make([]entry, 0, len(hosts))
	for _, h := range hosts {
		if score, belongs := rank(h); belongs {
			entries = append(entries, entry{score, h})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return strings.Compare(a.host.Host, b.host.Host)
	})
	ranked := make([]*Host, min(n, len(entries)))
	for i := range ranked {
		ranked[i] = entries[i].host
	}
	return ranked
}

func (t *hostTable) fill(r *Report) {
	listed := t.byName
	if len(listed) > 3*listedHosts {
		listed = t.leaders(listedHosts)
	}
	list := func(n int, rank ranking) []Host {
		hosts := []Host{}
		for _, h := range first(listed, n, rank) {
			hosts = append(hosts, *h)
		}
		return hosts
	}
	r.Hosts, r.SlowestHosts, r.FailingHosts = list(len(listed), busiest), list(topHosts, slowest), list(topHosts, failing)
	r.HostCount, r.HostsApproximate = len(t.byName), t.forgot
	if t.forgot {
		r.HostCount = t.limit + 1
		r.note("There are over %s, so the host tables are approximate: a host may be missing, or only its later results counted. The totals are exact.",
			plural(int64(t.limit), "host"))
	}
}
