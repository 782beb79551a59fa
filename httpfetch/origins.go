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

const maxTroubledOrigins, maxAnsweringOrigins = 1 << 15, 1 << 14

// origins keeps the breakers of the origins that are in trouble, and when others last answered.
type origins struct {
	mu       sync.Mutex
	troubled *lru.Cache[*trouble]
	answers  *lru.Cache[*time.Time]
}

type trouble struct {
	breaker hostpolicy.Breaker
	last    *failure.Error
}

// health is what is known of an origin at one moment.
type health struct {
	hostpolicy.Verdict
	outage core.Outage
	// last is the latest failure. It is set if the verdict is to give up.
	last *failure.Error
}

func newOrigins() *origins {
	return &origins{troubled: lru.New[*trouble](maxTroubledOrigins, nil), answers: lru.New[*time.Time](maxAnsweringOrigins, nil)}
}

func (o *origins) health(to weburl.Target) health {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.troubled.Len() == 0 {
		return health{}
	}
	origin := to.Origin()
	t, found := o.troubled.Get(origin)
	if !found {
		return health{}
	}
	since, deadline := t.breaker.Outage()
	return health{t.breaker.Check(time.Now()), core.Outage{Origin: origin, Since: since, Deadline: deadline}, t.last}
}

// lastAnswer is zero if none is remembered.
func (o *origins) lastAnswer(to weburl.Target) time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.answerOf(to.Origin())
}

func (o *origins) answered(to weburl.Target) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.noteAnswer(to)
	if o.troubled.Len() > 0 {
		o.troubled.Remove(to.Origin())
	}
}

func (o *origins) erred(to weburl.Target, untried bool, terms hostpolicy.Terms) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.noteAnswer(to)
	o.troubleOf(to.Origin()).breaker.Erred(time.Now(), untried, terms)
}

func (o *origins) failed(to weburl.Target, cause *failure.Error, f hostpolicy.Failure, terms hostpolicy.Terms) {
	o.mu.Lock()
	defer o.mu.Unlock()
	t := o.troubleOf(to.Origin())
	t.last = cause
	t.breaker.Failed(time.Now(), f, terms)
}

func (o *origins) noteAnswer(to weburl.Target) {
	if at, found := o.answers.Get(to.Origin()); found {
		*at = time.Now()
	} else {
		o.answers.Add(to.Origin(), new(time.Now()))
	}
}

func (o *origins) answerOf(origin string) time.Time {
	if at, found := o.answers.Peek(origin); found {
		return *at
	}
	return time.Time{}
}

func (o *origins) troubleOf(origin string) *trouble {
	t, found := o.troubled.Get(origin)
	if !found {
		t = &trouble{}
		t.breaker.Answered(o.answerOf(origin))
		o.troubled.Add(origin, t)
	}
	return t
}

// restore takes up a stored outage, unless more is known of its origin.
func (o *origins) restore(outage core.Outage) {
	if outage.Origin == "" {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.answerOf(outage.Origin).After(outage.Since) && !o.troubled.Contains(outage.Origin) {
		o.troubled.Add(outage.Origin, &trouble{breaker: hostpolicy.Restore(outage.Since)})
	}
}

func (o *origins) forget() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.troubled.Purge()
}
