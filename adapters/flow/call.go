package flow

import (
	"context"
	"time"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/companion"
)

// A response is one transaction of the worker's, so these keep it small. They
// may be passed by one body, and by the rows of URLs that are refused on arrival.
const (
	maxResponseRows  = 10_000
	maxResponseBytes = 32 << 20
)

// call is the handling of one batch.
type call struct {
	job     *job
	streams *streams
	now     time.Time

	keys []*key
	// started holds the keys whose idle lanes this call gave work.
	started     []*key
	rows, bytes int
}

func (c *call) handle(k *key) error {
	input, policy := k.input, c.job.settings.Policy
	for _, message := range input.Messages {
		arrival, err := c.streams.arrival(message)
		k.echoedHost = arrival.Host
		if k.state.Len() == 0 {
			k.state.host, arrival.Host = arrival.Host, c.job.hostName(arrival.Host)
		}
		if err != nil {
			err = k.Emit(lanes.Finished{Result: core.Result{Outcome: core.InvalidURL, Error: err.Error()}})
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

func (c *call) open(input *companion.Input) (err error) {
	k := &key{call: c, input: input}
	c.keys = append(c.keys, k)
	k.state, err = loadState(input.States[StateName], c.job.settings.MaxBacklog, c.job.newID)
	if err != nil {
		return err
	}
	if k.state.Len() > 0 {
		k.state.batch.Host = c.job.hostName(k.state.host)
	}
	if k.state.damage != nil {
		c.job.logger.Error("a host's state cannot be read; it is kept under the key \"unreadable\" of the new one",
			"key", []byte(input.Key), "error", k.state.damage)
	}
	return nil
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

func (c *call) response() (*companion.Response, error) {
	response := &companion.Response{}
	var settlements []settlement
	for _, k := range c.keys {
		output, err := k.output()
		if err != nil {
			return nil, err
		}
		response.Keys = append(response.Keys, output)
		c.job.waiting.note(k.input.Key, k.state)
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
