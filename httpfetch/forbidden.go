package httpfetch

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
)

// trial is one request that is repeated after a pause, to learn what the 403s of its
// origin mean. Its other requests wait meanwhile. The trial is made in memory, since a
// retry that was deferred would come only after the host's whole backlog.
type trial struct {
	pause time.Duration
	// by is the download that makes it.
	by *download
	// throttles is the finding, which may be read once done is closed.
	throttles bool
	done      chan struct{}
}

// judgeForbidden says what a 403 means. If that is doubtful, it sets d.trial.
func (d *download) judgeForbidden(until time.Time) hostpolicy.Meaning {
	// That of a robots.txt allows everything, and the pages will tell.
	if d.forRobots || d.endTrial(false) {
		return hostpolicy.Forbidden
	}
	// A stored hop may have expired, and its chain begins again anyway.
	denial := hostpolicy.Denial{Until: until, Retry: d.result.Attempts > 1, MayTry: d.mayRetry() && !d.resumed}
	meaning, t := d.fetcher.origins.forbade(d, denial)
	d.trial = t
	return meaning
}

// settleDoubt ends a hop whose 403 is doubtful, with its own trial or another's finding.
func (d *download) settleDoubt(ctx context.Context) (location string, err error) {
	t := d.trial
	if t.by != d {
		d.trial = nil
		if err := wait.Closed(ctx, t.done); err != nil {
			return "", err
		}
		return "", statusFailure(d.result.Status, t.throttles)
	}
	defer d.endTrial(false)
	if err := wait.For(ctx, t.pause); err != nil {
		return "", err
	}
	defer func(urgent bool) { d.permit.Urgent = urgent }(d.permit.Urgent)
	d.permit.Urgent = true // others are held, but may still fill the host's queue
	d.result.Attempts, d.result.Status = d.result.Attempts+1, d.redirectStatus
	return d.request(ctx)
}

// endTrial reports whether the download was making one.
func (d *download) endTrial(throttles bool) bool {
	if d.trial == nil {
		return false
	}
	d.fetcher.origins.tried(d.at, throttles)
	d.trial = nil
	return true
}

// permit is a [pace.Permit] that gives way to a trial of the present hop's origin.
type permit struct {
	pace.Permit
	of *download
}

// errOnTrial ends an exchange before it is sent, so that it holds nothing that the trial needs.
var errOnTrial = errors.New("the origin is on trial")

// Send checks for a trial last, since one may begin during the wait.
func (p *permit) Send(ctx context.Context, ip netip.Addr) error {
	if err := p.Permit.Send(ctx, ip); err != nil {
		return err
	}
	if p.of.othersTrial() != nil {
		return errOnTrial
	}
	return nil
}

// awaitTrial waits for the end of another download's trial of the present hop's origin.
func (d *download) awaitTrial(ctx context.Context) error {
	if t := d.othersTrial(); t != nil {
		return wait.Closed(ctx, t.done)
	}
	return nil
}

func (d *download) othersTrial() *trial {
	if t := d.fetcher.origins.trialOf(d.at); t != nil && t.by != d {
		return t
	}
	return nil
}
