package flowsim

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/urlflow/urlflow/internal/companion/pb"
)

// partition runs the epochs of one range of keys, one after another.
type partition struct {
	worker *Worker
	random *rand.Rand

	// These belong to the worker's mutex.
	store  store
	jobID  *pb.TGuid
	obeyed int

	job *job
	// home is the index of the companion that has the job, or gets the next.
	home int
	// drainEpochs is how much longer an injected drain lasts.
	drainEpochs int
	// recut makes the next batch differ from one that was not committed.
	recut bool
}

func (p *partition) run(ctx context.Context) error {
	for {
		began := time.Now()
		length, err := p.epoch(ctx)
		if err != nil || !sleep(ctx, length-time.Since(began)) {
			return err
		}
	}
}

// epoch returns how long after its start the next may begin.
func (p *partition) epoch(ctx context.Context) (time.Duration, error) {
	length := p.worker.options.Epoch
	if err := p.obey(ctx); err != nil || p.job == nil {
		return length / 4, err
	}
	b, fault := p.take()
	if len(b.messages)+len(b.timers) == 0 {
		return length / 4, nil
	}
	c, err := p.call(ctx, b, fault)
	if err != nil {
		return 0, err
	}
	if b.full {
		length = 0
	}
	return length, p.conclude(ctx, b, c, fault)
}

// obey ends, starts or updates the job as the worker's orders require.
func (p *partition) obey(ctx context.Context) error {
	w := p.worker
	w.mu.Lock()
	o := w.orders
	w.mu.Unlock()
	if p.drainEpochs > 0 {
		p.drainEpochs--
		o.draining = true
	}

	var err error
	if p.job != nil && (o.paused || p.job.told.draining && !o.draining) {
		err = p.endJob(ctx)
	}
	switch {
	case err != nil || o.paused:
	case p.job == nil:
		err = p.startJob(ctx, o)
	case p.job.told.version != o.version || p.job.told.draining != o.draining:
		err = p.job.put(ctx, o)
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	p.obeyed = o.version
	return nil
}

func (p *partition) startJob(ctx context.Context, o orders) error {
	specIDs := p.random.Perm(4)
	p.setJob(&job{
		caller: p.worker.caller(p.home), pipeline: p.worker.pipeline, id: newGUID(),
		inputSpecID: int64(specIDs[0]), outputSpecID: int64(specIDs[1]),
	})
	if err := p.job.caller.checkInfo(ctx, p.worker.pipeline.id); err != nil {
		return err
	}
	return p.job.put(ctx, o)
}

func (p *partition) endJob(ctx context.Context) error {
	defer p.setJob(nil)
	return p.job.caller.removeJob(ctx, p.job.id)
}

func (p *partition) setJob(j *job) {
	p.worker.mu.Lock()
	defer p.worker.mu.Unlock()
	p.job, p.jobID = j, nil
	if j != nil {
		p.jobID = j.id
	}
}

// take returns the next batch, and the fault that is to befall it.
func (p *partition) take() (batch, Fault) {
	w := p.worker
	w.mu.Lock()
	defer w.mu.Unlock()
	clock, limits := w.clock(), w.pipeline.limits
	if p.job.told.draining {
		clock = 0
	}
	if p.recut {
		p.recut, limits.BatchRows = false, 1+p.random.IntN(3)
	}
	b := p.store.peek(clock, limits)
	if len(b.messages)+len(b.timers) == 0 {
		return b, ""
	}
	fault := w.deck.draw(b)
	if fault == RepeatTimers {
		// The copies sort behind their originals, and this batch's commit leaves them alone.
		p.store.arm(b.timers...)
		if p.random.IntN(2) == 0 {
			b = p.store.peek(clock, limits)
		}
	}
	return b, fault
}

// call gets a batch's changes, through the faults that befall a call. Every
// response is judged, one that is then dropped too.
func (p *partition) call(ctx context.Context, b batch, fault Fault) (changes, error) {
	req := p.job.request(b)
	moment := time.Duration(p.random.Int64N(int64(5 * time.Millisecond)))
	aside := make(chan error, 1)
	switch fault {
	case Resend:
		answered, _, err := p.job.process(ctx, b, req)
		if err != nil {
			return changes{}, err
		}
		req = answered
		close(aside)
	case Abandon:
		attempt, cancel := context.WithCancel(ctx)
		time.AfterFunc(moment, cancel)
		if _, _, err := p.job.process(attempt, b, req); err != nil && !errors.Is(err, context.Canceled) {
			return changes{}, err
		}
		close(aside)
	case Overlap:
		go func() {
			_, _, err := p.job.process(ctx, b, req)
			aside <- err
		}()
		sleep(ctx, moment/4)
	case Kill:
		time.AfterFunc(moment, func() {
			p.worker.companions[p.home].kill(ctx)
			close(aside)
		})
	default:
		close(aside)
	}
	_, c, err := p.job.process(ctx, b, req)
	return c, errors.Join(err, <-aside)
}

// conclude commits an epoch, through the faults that befall a commit or follow it.
func (p *partition) conclude(ctx context.Context, b batch, c changes, fault Fault) error {
	if fault == LostCommit || fault == LostLease {
		p.recut = true
	} else if err := p.commit(b, c); err != nil {
		return err
	}
	otherHome := (p.home + 1) % len(p.worker.companions)
	switch fault {
	case LostCommit:
		return p.endJob(ctx)
	case Move:
		p.home = otherHome
		return p.endJob(ctx)
	case LostLease:
		p.home = otherHome
		p.setJob(nil)
	case Drain:
		p.drainEpochs = 1 + p.random.IntN(4)
	}
	return nil
}

func (p *partition) commit(b batch, c changes) error {
	w := p.worker
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := p.store.commit(b, c, w.pipeline.limits); err != nil {
		w.stop(err) // before a test can see the store
		return err
	}
	w.rows = append(w.rows, c.rows...)
	w.firings += len(b.timers)
	return nil
}
