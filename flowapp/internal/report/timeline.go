package report

import (
	"maps"
	"slices"
	"time"

	"github.com/urlflow/urlflow/adapters/results"
)

const maxIntervals = 240

// Throughput is when the results came.
type Throughput struct {
	StepSeconds int64 `json:"step_seconds"`
	// Intervals leaves out those without a result, so the time between two runs
	// costs them no detail.
	Intervals []Interval `json:"intervals"`
}

// Interval sums up the results whose last attempt ended within one step.
type Interval struct {
	Start time.Time `json:"start"`
	Counts
}

// timeline lengthens its step whenever it has too many intervals.
type timeline struct {
	step    int64
	byStart map[int64]Counts
}

func newTimeline() *timeline { return &timeline{step: 1, byStart: map[int64]Counts{}} }

func (t *timeline) add(line *results.Line, one Counts) {
	if line.FetchedAt.IsZero() {
		return
	}
	ended := line.FetchedAt
	if line.DurationMS != nil {
		ended = ended.Add(time.Duration(*line.DurationMS) * time.Millisecond)
	}
	t.count(ended.Unix(), one)
	for len(t.byStart) > maxIntervals {
		finer := t.byStart
		t.step, t.byStart = longerStep(t.step), map[int64]Counts{}
		for start, counts := range finer {
			t.count(start, counts)
		}
	}
}

func (t *timeline) count(second int64, more Counts) {
	start := second - second%t.step
	counts := t.byStart[start]
	counts.add(more)
	t.byStart[start] = counts
}

// longerStep is a round multiple of step, so that intervals merge whole.
func longerStep(step int64) int64 {
	const minute, hour = 60, 60 * 60
	for _, round := range []int64{5, 10, 30, minute, 5 * minute, 10 * minute, 30 * minute, hour, 3 * hour} {
		if round > step {
			return round
		}
	}
	return 2 * step
}

func (t *timeline) throughput() Throughput {
	intervals := []Interval{}
	for _, start := range slices.Sorted(maps.Keys(t.byStart)) {
		intervals = append(intervals, Interval{time.Unix(start, 0).UTC(), t.byStart[start]})
	}
	return Throughput{StepSeconds: t.step, Intervals: intervals}
}
