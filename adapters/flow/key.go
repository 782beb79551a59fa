package flow

import (
	"time"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/companion"
	"github.com/urlflow/urlflow/internal/flowrow"
)

// clockLag is how far the worker's clock is taken to be behind ours at most. It
// is the controller's, and moves in steps of about five seconds.
const clockLag = 15 * time.Second

// key is the core's Timers and Output for one key during one call.
type key struct {
	call  *call
	input *companion.Input
	state *state
	// lane is nil unless a timer has fired.
	lane *lanes.Lane

	// urls are the input's messages that are not pages.
	urls []companion.Message
	// host is that of the key, if it can have pages.
	host flowrow.Value

	// echoedHost goes into the rows.
	echoedHost string
	// messages are the rows, and then the orders.
	messages []companion.Message
	// fired is the trigger that last fired, and trigger the one armed last.
	fired, trigger time.Time
	hurried        bool
}

var (
	_ core.Timers  = (*key)(nil)
	_ lanes.Output = (*key)(nil)
)

func (k *key) ports() core.Ports {
	return k.lane.Ports(k.state, k, k)
}

// Arm sets whole seconds. For "now" it picks a trigger that the worker's clock
// has passed, which fires in the next epoch; a later one would wait for a step.
func (k *key) Arm(at time.Time) (time.Time, error) {
	const lastTrigger = 4102434000 // Flow's times end with the year 2099
	k.trigger = k.passedTrigger()
	if at.After(k.call.now) {
		k.trigger = time.Unix(min(at.Add(time.Second-1).Unix(), lastTrigger), 0)
	}
	return k.trigger, nil
}

func (k *key) passedTrigger() time.Time {
	return time.Unix(max(k.fired.Unix(), k.call.now.Add(-clockLag).Unix()), 0)
}

// hurry makes the key's timer fire in the next epoch, even if it has no work. The
// core takes no harm from an early firing.
func (k *key) hurry() {
	k.trigger, k.hurried = k.passedTrigger(), true
	if batch := k.state.Batch(); k.state.Len() > 0 {
		batch.Due, batch.Trigger = k.call.now, k.trigger
		k.state.SetBatch(batch)
	}
}

// timer is the trigger that the response sets, if any.
func (k *key) timer() time.Time {
	if k.state.Len() == 0 && !k.hurried {
		return time.Time{}
	}
	return k.trigger
}

// parent is the input that the key's output descends from. Nothing may descend from
// a page, since that would close a cycle of streams.
func (k *key) parent() string {
	switch {
	case len(k.urls) > 0:
		return k.urls[0].ID
	case len(k.input.Timers) > 0:
		return k.input.Timers[0].ID
	}
	return ""
}

func (k *key) HasRoom() bool {
	return k.call.rows < maxResponseRows && k.call.bytes < maxResponseBytes
}

func (k *key) Cell(entry core.Entry, column string) (string, error) {
	values, _ := decodeCarried(entry.Meta) // Emit reports that
	return values.text(column), nil
}

func (k *key) Emit(f lanes.Finished) error {
	r := record{host: k.echoedHost, url: f.Entry.URL, Result: f.Result}
	if f.Body != nil {
		r.data = f.Body.Bytes()
	}
	var err error
	if r.carried, err = decodeCarried(f.Entry.Meta); err != nil {
		k.call.job.logger.Error("the carried values of a URL cannot be read, and are null in its row", "host", k.echoedHost, "error", err)
	}
	k.call.job.onResult(f.Entry.URL, f.Result)
	payload, err := k.call.streams.results.encode(r)
	k.messages = append(k.messages, companion.Message{SpecID: k.call.streams.resultsID, Payload: payload})
	k.call.rows++
	k.call.bytes += len(payload)
	k.call.bodyBytes += len(r.data)
	return err
}

func (k *key) output() (companion.Output, error) {
	out := companion.Output{Input: k.input, Parent: k.parent(), Messages: k.messages, Timer: k.timer()}
	if len(k.urls) == 0 {
		// An inherited event time would pin the watermark at the host's first URL.
		out.TimerEvent = k.call.now
	}
	if !k.state.changed {
		return out, nil
	}
	value, err := k.state.encode()
	out.States = map[string][]byte{StateName: value}
	return out, err
}
