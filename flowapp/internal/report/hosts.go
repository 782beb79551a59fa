package report

import (
	"cmp"
	"maps"
	"slices"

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

// ranking scores a host; the highest comes first.
type ranking func(*Host) int64

func busiest(h *Host) int64 { return h.Results }
func failing(h *Host) int64 { return h.Failed }
func slowest(h *Host) int64 { return h.MeanMS }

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
	for _, score := range []ranking{busiest, failing, slowest} {
		for _, h := range first(t.byName, n, score) {
			leaders[h.Host] = h
		}
	}
	return leaders
}

func first(hosts map[string]*Host, n int, score ranking) []*Host {
	ranked := slices.SortedFunc(maps.Values(hosts), func(a, b *Host) int {
		if order := cmp.Compare(score(b), score(a)); order != 0 {
			return order
		}
		return cmp.Compare(a.Host, b.Host)
	})
	return ranked[:min(n, len(ranked))]
}

func (t *hostTable) fill(r *Report) {
	listed := t.byName
	if len(listed) > 3*listedHosts {
		listed = t.leaders(listedHosts)
	}
	list := func(n int, score ranking) []Host {
		hosts := []Host{}
		for _, h := range first(listed, n, score) {
			if score(h) > 0 {
				hosts = append(hosts, *h)
			}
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
