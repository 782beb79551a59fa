package report

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/console"
)

const (
	// maxLine holds the longest row of input with every byte escaped.
	maxLine = 16 << 20
	// maxOutcomes leaves room for those of a later version.
	maxOutcomes = 100
)

// tally gathers results, one at a time.
type tally struct {
	total    Counts
	outcomes map[core.Outcome]*OutcomeCount
	statuses map[int]int64
	hosts    *hostTable
	timeline *timeline

	unreadable results.Unreadable
}

func newTally() *tally {
	return &tally{
		outcomes: map[core.Outcome]*OutcomeCount{},
		statuses: map[int]int64{},
		hosts:    newHostTable(maxHosts),
		timeline: newTimeline(),
	}
}

func (t *tally) read(ctx context.Context, folder *results.Folder) (err error) {
	t.unreadable, err = folder.Lines(ctx, maxLine, func(text []byte) error {
		var line results.Line
		if json.Unmarshal(text, &line) != nil || !t.admits(&line) {
			return results.ErrUnreadable
		}
		t.add(&line)
		return nil
	})
	return err
}

// admits refuses values that no run writes, and that would make a table grow
// without limit or a time overflow.
func (t *tally) admits(line *results.Line) bool {
	const yearMS = 365 * 24 * 60 * 60 * 1000
	within := func(n *int64, most int64) bool { return n == nil || 0 <= *n && *n <= most }
	return line.Outcome != "" && len(line.Outcome) <= maxText &&
		(len(t.outcomes) < maxOutcomes || t.outcomes[line.Outcome] != nil) &&
		0 <= line.Status && line.Status <= 999 &&
		within(line.Size, 1<<50) && within(line.DurationMS, yearMS) &&
		(line.FetchedAt.IsZero() || line.FetchedAt.Unix() >= 0 && line.FetchedAt.Year() < 2200)
}

func (t *tally) add(line *results.Line) {
	one := Counts{Results: 1}
	if !line.Outcome.Success() {
		one.Failed = 1
	}
	if line.Size != nil && line.Outcome != core.NotModified {
		one.Bytes = *line.Size
	}
	t.total.add(one)
	if t.outcomes[line.Outcome] == nil {
		t.outcomes[line.Outcome] = &OutcomeCount{Outcome: console.Escape(string(line.Outcome)), Sample: sampleOf(line)}
	}
	t.outcomes[line.Outcome].Results++
	if line.Status != 0 {
		t.statuses[line.Status]++
	}
	t.hosts.add(line, one)
	t.timeline.add(line, one)
}

func (c *Counts) add(more Counts) {
	c.Results += more.Results
	c.Failed += more.Failed
	c.Bytes += more.Bytes
}

func (t *tally) report() *Report {
	r := &Report{
		Counts:          t.total,
		Outcomes:        []OutcomeCount{},
		Statuses:        []StatusCount{},
		Throughput:      t.timeline.throughput(),
		UnreadableLines: t.unreadable.Lines,
		Notes:           []string{},
	}
	for _, outcome := range t.outcomes {
		r.Outcomes = append(r.Outcomes, *outcome)
	}
	slices.SortFunc(r.Outcomes, func(a, b OutcomeCount) int {
		return cmp.Or(cmp.Compare(b.Results, a.Results), cmp.Compare(a.Outcome, b.Outcome))
	})
	for _, status := range slices.Sorted(maps.Keys(t.statuses)) {
		r.Statuses = append(r.Statuses, StatusCount{status, t.statuses[status]})
	}
	t.hosts.fill(r)
	if t.unreadable.Lines > 0 {
		r.note("Left out %s of %s that could not be read, starting at line %d.",
			plural(t.unreadable.Lines, "line"), results.File, t.unreadable.First)
	}
	return r
}
