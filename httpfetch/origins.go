package httpfetch

import (
	"sync"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/lru"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

const maxTroubledOrigins = 1 << 15

// origins remembers the origins that have given trouble.
type origins struct {
	mu       sync.Mutex
	troubled *lru.Cache[*trouble]
	// blip is how long failures must go on to count as more than a moment's.
	blip time.Duration
}

type trouble struct {
	breaker hostpolicy.Breaker
	last    *failure.Error
}

func newOrigins(config Config) *origins {
	return &origins{troubled: lru.New[*trouble](maxTroubledOrigins, nil), blip: 6 * config.RetryWait}
}

// admit fails if the origin is down.
// After a burst of failures, it asks for a wait before the try that settles it.
func (o *origins) admit(to weburl.Target) (wait time.Duration, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	t := o.find(to)
	if t == nil {
		return 0, nil
	}
	switch givenUp, wait := t.breaker.Check(time.Now(), o.blip); {
	case !givenUp:
		return wait, nil
	case t.last.Transient || t.last.Stage == failure.Unanswered:
		return 0, failure.Permanent(core.HostDown, "not tried, as the host keeps failing: %s", t.last.Reason).At(failure.Untried)
	default:
		// A bad certificate, say, tells the user more than "down" would.
		return 0, failure.Permanent(t.last.Outcome, "%s", t.last.Reason).At(failure.Untried)
	}
}

func (o *origins) answered(to weburl.Target) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if t := o.find(to); t != nil {
		t.breaker.Answered()
	}
}

func (o *origins) failed(to weburl.Target, f *failure.Error) {
	o.amend(to, func(t *trouble) {
		t.last = f
		t.breaker.Failed(time.Now(), f.Transient, o.blip)
	})
}

func (o *origins) amend(to weburl.Target, change func(*trouble)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	t := o.find(to)
	if t == nil {
		t = &trouble{}
		o.troubled.Add(to.Origin(), t)
	}
	change(t)
}

func (o *origins) find(to weburl.Target) *trouble {
	if o.troubled.Len() == 0 {
		return nil
	}
	t, _ := o.troubled.Get(to.Origin())
	return t
}

func (o *origins) forget() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.troubled.Purge()
}
