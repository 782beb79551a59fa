package flow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/companion"
	"github.com/urlflow/urlflow/internal/flowrow"
)

// A response is one transaction of the worker's, so these keep it small. They
// may be passed by one body, and by the rows of URLs that are refused on arrival.
const (
	maxResponseRows  = 10_000
	maxResponseBytes = 32 << 20
)

// The host is the second column of a key. One that is far too long to be a host gets
// no pages, since each of them would repeat it.
const keyHostColumn, maxPagedHostBytes = 1, 1 << 10

// call is the handling of one batch.
type call struct {
	job     *job
	streams *streams
	now     time.Time

	keys []*key
	// started holds the keys whose idle lanes this call gave work.
	started []*key
	// rows and bytes are those of the results. Their bodies are held even if no column has them.
	rows, bytes, bodyBytes, orders int
}

func (c *call) handle(k *key) error {
	input, policy := k.input, c.job.settings.Policy
	for _, message := range k.urls {
		arrival, refusal := c.streams.arrival(message, c.job.settings.Lanes.ChecksumColumn)
		k.echoedHost = arrival.Host
		if k.state.Len() == 0 {
			k.state.host, arrival.Host = arrival.Host, c.job.hostName(arrival.Host)
		}
		var err error
		if refusal != nil {
			err = k.Emit(lanes.Finished{Entry: core.Entry{URL: arrival.URL, Meta: arrival.Meta}, Result: *refusal})
		} else {
			err = policy.URLArrived(k.ports(), c.now, arrival)
		}
		if err != nil {
			return err
		}
	}
	if len(input.Timers) == 0 || k.state.Len() == 0 {
		return nil
	}

	k.echoedHost = k.state.host
	k.lane = c.job.lane(input.Key, k.state.Batch().Host)
	// A job that starts again under its id may have downloads that were never committed.
	k.lane.Retain(k.state.entries)
	if k.state.paged() {
		k.lane.SetPace(k.state.pace())
	}
	wasBusy := k.lane.Busy()
	for _, timer := range input.Timers {
		k.fired = timer.Trigger
		if err := policy.TimerFired(k.ports(), c.now, core.Firing{Trigger: timer.Trigger}); err != nil {
			return err
		}
	}
	if !wasBusy && !k.lane.Empty() && !k.trigger.IsZero() {
		c.started = append(c.started, k)
	}
	return nil
}

// open reads a key's state, and the pages that have come back to it.
func (c *call) open(input *companion.Input) (err error) {
	k, j := &key{call: c, input: input}, c.job
	c.keys = append(c.keys, k)
	if k.state, err = loadState(input.States[StateName], j.settings.MaxBacklog, j.newID); err != nil {
		return err
	}
	s := k.state
	s.now = c.now
	if s.damage != nil {
		j.logger.Error("a host's state cannot be read; it is kept under the key \"unreadable\" of the new one, and any pages that it had are stranded",
			"key", []byte(input.Key), "error", s.damage)
	}
	if c.mayPage(k) {
		s.limit = maxFrontBytes
		s.pace = func() float64 { return j.paces.of(input.Key, j.settings.Lanes.RateOf(s.batch.Host)) }
	} else if s.backlog.pages() > 0 {
		return fmt.Errorf("the host %q has %d URLs in pages, but this spec lacks the computation %s: write it again without --max-backlog",
			s.host, s.backlog.entries, PagesComputationID)
	} else {
		s.takeTail()
	}
	for _, message := range input.Messages {
		if !c.streams.isPage(message) {
			k.urls = append(k.urls, message)
		} else if err := k.receive(message.Payload); err != nil {
			return err
		}
	}
	if s.Len() > 0 {
		s.batch.Host = j.hostName(s.host)
	}
	return nil
}

func (c *call) mayPage(k *key) bool {
	if !c.streams.paged {
		return false
	}
	row, err := flowrow.Decode([]byte(k.input.Key))
	k.host = row.Get(keyHostColumn)
	return err == nil && len(k.host.Bytes) <= maxPagedHostBytes
}

// collectQuickOnes waits briefly for the downloads that the call started, so that
// a quick batch needs one firing. A lane that was already busy is not waited for:
// a long download would cost every epoch the whole wait.
func (c *call) collectQuickOnes(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.job.settings.CallWait)
	defer cancel()
	for _, k := range c.started {
		for k.lane.Busy() && ctx.Err() == nil {
			select {
			case <-c.job.moved:
			case <-ctx.Done():
			}
		}
	}
	c.now = time.Now()
	for _, k := range c.started {
		if err := c.job.settings.Policy.TimerFired(k.ports(), c.now, core.Firing{}); err != nil {
			return err
		}
	}
	return nil
}

// ensureNextCall sets a timer if no other is due. The bodies of a response are freed
// by the job's next call, and other jobs may be waiting for their memory.
func (c *call) ensureNextCall() {
	const negligible = 256 << 10
	due := func(k *key) bool { return k.timer().Equal(k.passedTrigger()) }
	if max(c.bytes, c.bodyBytes) > negligible && !slices.ContainsFunc(c.keys, due) {
		c.keys[slices.IndexFunc(c.keys, func(k *key) bool { return len(k.messages) > 0 })].hurry()
	}
}

func (c *call) response() (*companion.Response, error) {
	for _, k := range c.keys {
		if err := k.balance(); err != nil {
			return nil, err
		}
	}
	c.ensureNextCall()
	response := &companion.Response{}
	var settlements []settlement
	for _, k := range c.keys {
		output, err := k.output()
		if err != nil {
			return nil, err
		}
		response.Keys = append(response.Keys, output)
		c.job.waiting.note(k.input.Key, k.state)
		if k.state.Len() == 0 {
			delete(c.job.paces, k.input.Key)
		}
		if k.lane != nil {
			settlements = append(settlements, settlement{k.input.Key, k.lane, k.state.settled, k.state.Len() == 0})
		}
	}
	job := c.job
	response.Done = func() { job.release(settlements) }
	return response, nil
}

// settlement is what a response lets a lane forget.
type settlement struct {
	key     string
	lane    *lanes.Lane
	ids     []core.EntryID
	cleared bool
}

func (j *job) release(settlements []settlement) {
	for _, s := range settlements {
		for _, id := range s.ids {
			s.lane.Release(id)
		}
		if s.cleared || s.lane.Empty() {
			s.lane.Close()
			delete(j.lanes, s.key)
		}
	}
}
