package httpfetch

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/lru"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

const maxTroubledOrigins, maxAnsweringOrigins = 1 << 15, 1 << 14

// origins keeps the breakers of the origins that are in trouble, and how others have answered.
type origins struct {
	mu       sync.Mutex
	troubled *lru.Cache[*trouble]
	answers  *lru.Cache[*answers]
	// trials has at most one for each download that is under way.
	trials map[string]*trial

	// These are the lengths of troubled and trials, for those who would take the mutex only
	// to find them empty. The padding keeps them off its cache line.
	_                  [64]byte
	inTrouble, onTrial atomic.Int64
}

type answers struct {
	last      time.Time
	suspicion hostpolicy.Suspicion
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
	o := &origins{answers: lru.New[*answers](maxAnsweringOrigins, nil), trials: map[string]*trial{}}
	o.troubled = lru.New(maxTroubledOrigins, func(string, *trouble) { o.inTrouble.Add(-1) })
	return o
}

func (o *origins) health(to weburl.Target) health {
	if o.inTrouble.Load() == 0 {
		return health{}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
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
	o.noteHealthy(to)
}

// served notes an answer for a page, with any status but 403.
func (o *origins) served(to weburl.Target, retry bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	a := o.noteHealthy(to)
	a.suspicion.Served(a.last, retry)
}

// forbade judges the 403 of a download's present hop. If that is doubtful, it returns
// the trial that is under way, or a new one for the download to make.
func (o *origins) forbade(d *download, denial hostpolicy.Denial) (hostpolicy.Meaning, *trial) {
	o.mu.Lock()
	defer o.mu.Unlock()
	origin, suspicion := d.at.Origin(), &o.noteAnswer(d.at).suspicion
	meaning := suspicion.Judge(time.Now(), denial)
	if meaning == hostpolicy.Doubtful && o.trials[origin] == nil {
		o.trials[origin] = &trial{pause: suspicion.TrialPause(), by: d, done: make(chan struct{})}
		o.onTrial.Add(1)
	}
	if meaning == hostpolicy.Refusal {
		return meaning, nil
	}
	return meaning, o.trials[origin]
}

// trialOf is nil unless one is under way.
func (o *origins) trialOf(to weburl.Target) *trial {
	if o.onTrial.Load() == 0 {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.trials[to.Origin()]
}

// tried ends the trial that is under way.
func (o *origins) tried(to weburl.Target, throttles bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	origin := to.Origin()
	if a, found := o.answers.Peek(origin); found {
		a.suspicion.Tried(time.Now(), throttles)
	}
	t := o.trials[origin]
	delete(o.trials, origin)
	o.onTrial.Add(-1)
	t.throttles = throttles
	close(t.done)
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

func (o *origins) noteHealthy(to weburl.Target) *answers {
	if o.troubled.Len() > 0 {
		o.troubled.Remove(to.Origin())
	}
	return o.noteAnswer(to)
}

func (o *origins) noteAnswer(to weburl.Target) *answers {
	a, found := o.answers.Get(to.Origin())
	if !found {
		a = &answers{}
		o.answers.Add(to.Origin(), a)
	}
	a.last = time.Now()
	return a
}

func (o *origins) answerOf(origin string) time.Time {
	if a, found := o.answers.Peek(origin); found {
		return a.last
	}
	return time.Time{}
}

func (o *origins) troubleOf(origin string) *trouble {
	t, found := o.troubled.Get(origin)
	if !found {
		t = &trouble{}
		t.breaker.Answered(o.answerOf(origin))
		o.addTrouble(origin, t)
	}
	return t
}

func (o *origins) addTrouble(origin string, t *trouble) {
	o.inTrouble.Add(1)
	o.troubled.Add(origin, t)
}

// restore takes up a stored outage, unless more is known of its origin.
func (o *origins) restore(outage core.Outage) {
	if outage.Origin == "" {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.answerOf(outage.Origin).After(outage.Since) && !o.troubled.Contains(outage.Origin) {
		o.addTrouble(outage.Origin, &trouble{breaker: hostpolicy.Restore(outage.Since)})
	}
}

func (o *origins) forget() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.troubled.Purge()
}
