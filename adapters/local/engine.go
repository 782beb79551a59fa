package local

import (
	"cmp"
	"context"
	"time"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/since"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

const (
	// sweepInterval is how often a host with a lane is woken for no other
	// reason, which renews the lane's lease and starts entries that were held.
	sweepInterval = 2 * time.Second
	// window is small, since a lane that runs low wakes its host at once.
	window = 64
)

// engine calls the core for every row, timer and wake-up of a run.
type engine struct {
	config Config
	folder *folder
	board  *board

	state *pebblestate.State
	hosts map[string]*host
	// lastOldID is that of the last entry of earlier runs.
	lastOldID core.EntryID
	// waiting is nil once all the hosts that they left waiting have been woken.
	waiting *waitingHosts
	// now is the time that the core is being called with. Times are stored, so they
	// are compared by the wall clock throughout.
	now time.Time

	pool *lanes.Pool
	// earlier is the folder of [Config.Since], once it is open.
	earlier *since.Index
	// faults has the first download that failed through a fault of this machine.
	faults  chan error
	work    signal
	wakeups *wakeups

	outbox    outbox
	ledger    pebblestate.Ledger
	totals    RunTotals
	committer *commit.Committer
	// committing is the progress that the commit under way makes, or nil if there is none.
	committing *Progress
	endWrite   func()

	inbox     *inbox
	spareRows []row
	unread    []string
	reading   bool
	inputErr  error
	ration    ration
	// lackedCell is set once a row without the column of checksums has been warned of.
	lackedCell bool

	backlogs backlogs
	survey   survey

	nextCommit, nextSweep time.Time
}

// newEngine returns an engine that must be closed. It leaves a commit unfinished
// once abort has ended.
func newEngine(abort context.Context, config Config, f *folder, board *board) *engine {
	work := newSignal()
	e := &engine{
		config: config, folder: f, board: board, state: pebblestate.NewState(f.DB, f.ledger), hosts: map[string]*host{},
		faults: make(chan error, 1), work: work, wakeups: newWakeups(work),
		outbox: outbox{onResult: config.OnResult, headersOnly: config.Lanes.HeadersOnly}, ledger: f.ledger, committer: commit.Start(abort, &f.Targets),
		reading: true, backlogs: backlogs{byHost: map[string]backlog{}}, lastOldID: f.ledger.LastID,
	}
	if e.ledger.Store == store.WARC {
		packer := store.NewPacker(config.Normalize)
		config.Lanes.Prepare = func(ctx context.Context, f lanes.Finished) error {
			defer board.writes.begin(f.Result.Size)()
			return packer.Pack(ctx, newItem("", f))
		}
	}
	if config.Since != "" {
		config.Lanes.Earlier = func(url string) (*results.Earlier, error) { return e.earlier.Find(url) }
	}
	config.Lanes.MaxWindow = window
	e.pool = lanes.NewPool(config.Lanes, f.spool, func(err error) {
		select {
		case e.faults <- &commit.Fault{Doing: "cannot download", Err: err}:
		default:
		}
	})
	return e
}

func (e *engine) close() {
	e.endReplan()
	e.pool.Stop()
	e.committer.Close() // it may be reading the lanes' bodies
	for _, h := range e.hosts {
		if h.lane != nil {
			h.lane.Close()
		}
	}
	if e.earlier != nil {
		_ = e.earlier.Close() // it was only read
	}
	_ = e.state.Close() // its errors have been seen
}

func (e *engine) run(ctx context.Context, inputs []lists.Input) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := e.begin(inputs); err != nil {
		return err
	}
	if err := e.resume(ctx); err != nil {
		return err
	}
	if len(inputs) > 0 || e.state.Pending > 0 {
		if err := e.openEarlier(ctx); err != nil {
			return err
		}
	}
	e.inbox = startInbox(ctx, inputs, e.config.HostOf, e.work)

	stopped, err := e.loop(ctx)
	e.pool.Stop()
	if err == nil {
		err = e.end()
	}
	if err != nil || e.drained() {
		return cmp.Or(err, e.inputErr)
	}
	return stopped
}

// end commits what has finished.
func (e *engine) end() error {
	if err := e.awaitCommit(); err != nil {
		return err
	}
	e.tick()
	if err := e.wakeHosts(true); err != nil {
		return err
	}
	e.ledger.Running = false
	return e.commit()
}

func (e *engine) tick() { e.now = time.Now().Round(0) }

// drained reports whether every row has its result, committed or not.
func (e *engine) drained() bool { return !e.reading && e.state.Pending == 0 }

// loop works until the engine is drained, or stopped by something that still allows
// a last commit.
func (e *engine) loop(ctx context.Context) (stopped, err error) {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for err == nil && ctx.Err() == nil {
		e.tick()
		if err := e.step(); err != nil || e.drained() || e.inputErr != nil {
			return e.inputErr, err
		}
		alarm.Reset(time.Until(e.nextStep()))
		select {
		case <-ctx.Done():
		case <-e.work:
		case <-alarm.C:
		case fault := <-e.faults:
			return fault, nil
		case receipt := <-e.committer.Receipts():
			err = e.endCommit(receipt)
		}
	}
	return ctx.Err(), err
}

// nextStep is when there will be work, unless a signal or a receipt brings some sooner.
func (e *engine) nextStep() time.Time {
	next := e.nextSweep
	if e.committing == nil && e.nextCommit.Before(next) {
		next = e.nextCommit
	}
	if timer := e.state.NextTimer(); !timer.IsZero() && timer.Before(next) && e.canFire() {
		next = timer
	}
	return next
}

// step does what can be done now. Stored work comes before new rows, so that a
// resumed run downloads while it reads its list again.
func (e *engine) step() error {
	if err := e.wakeHosts(e.sweep()); err != nil {
		return err
	}
	if err := e.fireUrgentHosts(); err != nil {
		return err
	}
	if err := e.fireDueHosts(); err != nil {
		return err
	}
	if err := e.replan(); err != nil {
		return err
	}
	if err := e.admit(); err != nil || e.committing != nil || !e.commitIsDue() {
		return err
	}
	if err := e.wakeHosts(true); err != nil || e.drained() {
		return err
	}
	e.nextCommit = e.now.Add(commitInterval)
	if !e.uncommitted() {
		e.settle(e.progressOf(e.ledger))
		return nil
	}
	return e.beginCommit()
}

// sweep reports whether it was time to wake all the hosts that have lanes.
func (e *engine) sweep() bool {
	if e.now.Before(e.nextSweep) {
		return false
	}
	e.nextSweep = e.now.Add(sweepInterval)
	for _, h := range e.hosts {
		if h.lane != nil {
			e.wakeups.add(h, false)
		}
	}
	return true
}

func (e *engine) hasRoom() bool { return e.pool.HasRoom() && !e.state.CacheIsFull() }

// canFire is false while there are results enough for the next commits.
func (e *engine) canFire() bool {
	return e.ration.allows() && e.hasRoom() && !e.commitIsFull() && e.pool.Held() < 3*maxOutboxResults
}

// fireUrgentHosts starts the longest backlogs without waiting for their timers' turn.
func (e *engine) fireUrgentHosts() error {
	longest := e.survey.idle
	e.survey.idle = nil
	for _, b := range longest {
		if h := e.hosts[b.Host]; h != nil && h.lane != nil && h.lane.Busy() || !e.pool.Urgent(b.Host, b.Pending) {
			continue
		}
		if err := e.fireNamed(b.Host, core.Firing{}); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) fireDueHosts() error {
	err := e.state.EachDueHost(e.now, e.canFire, func(name string, trigger time.Time) error {
		e.ration.take()
		return e.fireNamed(name, core.Firing{Trigger: trigger})
	})
	if e.state.TimerIsDue(e.now) && !e.hasRoom() {
		e.pool.NoteWaiting()
	}
	return err
}

func (e *engine) wakeHosts(all bool) error {
	if !e.outbox.hasRoom() {
		return nil
	}
	for _, h := range e.wakeups.take(all) {
		if h.lane == nil {
			continue // a late word from a lane that has been closed
		}
		if err := e.fire(h, core.Firing{}); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) fireNamed(name string, firing core.Firing) error {
	h, err := e.host(name)
	if err != nil {
		return err
	}
	return e.fire(h, firing)
}

func (e *engine) fire(h *host, firing core.Firing) error {
	if h.lane == nil {
		h.lane = e.pool.Open(h.Name(), func(low bool) { e.wakeups.add(h, low) })
	}
	if err := h.unbook(); err != nil {
		return err
	}
	if err := e.config.Policy.TimerFired(h.ports(), e.now, firing); err != nil {
		return err
	}
	if !e.outbox.hasRoom() {
		e.wakeups.add(h, true) // it may have results left for the next commit
	}
	return h.SaveTimer()
}
