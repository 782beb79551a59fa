package flow

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/companion"
)

// job serves one partition. All that it keeps between calls is a cache.
type job struct {
	*Computation
	static   companion.StaticSpec
	settings Settings
	streams  *streams

	// lanes holds the downloads of each key that has any.
	lanes map[string]*lanes.Lane
	// moved has a token when a lane may have run out of work.
	moved   chan struct{}
	waiting *loads
	paces   paces
	// lastID starts anywhere, so that it does not meet the ids that an earlier job stored.
	lastID core.EntryID
}

func newJob(c *Computation, spec companion.Spec) (_ *job, err error) {
	j := &job{
		Computation: c, static: spec.Static, lanes: map[string]*lanes.Lane{}, moved: make(chan struct{}, 1),
		waiting: &loads{byKey: map[string]keyLoad{}}, lastID: core.EntryID(rand.Uint64() >> 1),
	}
	if err := CheckState(spec.Static.Parameters, StateName); err != nil {
		return nil, err
	}
	if n := len(spec.Static.TimerStreams); n != 1 {
		return nil, fmt.Errorf("timer_streams must have one stream, not %d", n)
	}
	if j.streams, err = newStreams(spec.Static, spec.Streams); err != nil {
		return nil, err
	}
	if names := j.streams.latest.uncarried; len(names) > 0 {
		c.logger.Warn("columns are not carried, since the input and the results do not declare them in one simple type", "columns", names)
	}
	return j, j.Update(spec.Dynamic)
}

func (j *job) Update(dynamic companion.DynamicSpec) error {
	settings, err := j.apply(j.static, dynamic)
	if err != nil {
		return err
	}
	if err := CheckChecksumColumn(j.streams.latest.schema, settings.Lanes.ChecksumColumn); err != nil {
		return err
	}
	j.settings, j.paces = settings, paces{} // a new rate makes a new pace
	if dynamic.Draining {
		j.closeLanes() // no timer will come to collect them
	}
	return nil
}

// CheckState fails unless a computation's parameters declare the state. Flow would fail
// the job later, with no word of ours.
func CheckState(parameters map[string]any, name string) error {
	if states, _ := parameters["internal_states"].([]any); !slices.Contains(states, any(name)) {
		return fmt.Errorf("parameters.internal_states must list %q", name)
	}
	return nil
}

func (j *job) Silent() { j.closeLanes() }

func (j *job) Close() {
	j.closeLanes()
	j.count(j.waiting, false)
}

func (j *job) closeLanes() {
	for _, lane := range j.lanes {
		lane.Close()
	}
	clear(j.lanes)
}

// hostName leaves a key that is no host as it is. Its URLs then wait one by one.
func (j *job) hostName(host string) string {
	if name, err := j.settings.HostName(host); err == nil {
		return name
	}
	return host
}

func (j *job) newID() core.EntryID {
	j.lastID++
	return j.lastID
}

func (j *job) lane(key, host string) *lanes.Lane {
	if j.lanes[key] == nil {
		j.lanes[key] = j.pool.Open(host, func(low bool) {
			if low {
				select {
				case j.moved <- struct{}{}:
				default:
				}
			}
		})
	}
	return j.lanes[key]
}

func (j *job) Process(ctx context.Context, batch *companion.Batch) (_ *companion.Response, err error) {
	c := &call{job: j, streams: j.streams, now: time.Now()}
	if len(batch.Streams) > 0 {
		if c.streams, err = newStreams(j.static, batch.Streams); err != nil {
			return nil, err
		}
	}
	// Every state is read first, so that a call that must fail starts no download.
	for _, input := range batch.Keys {
		if err := c.open(input); err != nil {
			return nil, err
		}
	}
	// The worker brings timers back in the order that they were set in. Keeping it
	// would give the room in every response, and every free lane, to the same hosts.
	rand.Shuffle(len(c.keys), func(a, b int) { c.keys[a], c.keys[b] = c.keys[b], c.keys[a] })
	for _, k := range c.keys {
		if err := c.handle(k); err != nil {
			return nil, err
		}
	}
	if err := c.collectQuickOnes(ctx); err != nil {
		return nil, err
	}
	return c.response()
}
