// Package flowsim plays YTsaurus Flow's workers to the real urlflow binary. It is
// a test tool, not a runtime: it keeps everything in memory, and where Flow would
// fail a job or abort, or would only log an error of the companion, it fails the test.
//
// It was written from a reading of Flow's source, and never compared with a live cluster.
package flowsim

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/urlflow/urlflow/test/harness"
)

// Options say how the cluster behaves. The zero value is a healthy one, at Flow's own pace.
type Options struct {
	// Program replaces the urlflow binary.
	Program string
	// Flags are passed to "urlflow flow spec", whose output is the pipeline.
	Flags []string
	// Env is added to the companions' environment, as by entrypoint.env.
	Env []string
	// Static is added to that pipeline's settings, as by a user's editor.
	Static Settings

	// Epoch, Deadline and Partitions replace the pipeline's batch duration, call
	// timeout and partition count.
	Epoch, Deadline time.Duration
	Partitions      int
	// ClockStep is how often the clock of the timers moves. The default is 5 s.
	ClockStep time.Duration
	// Companions is the number of processes. The default is one; a move needs two.
	Companions int

	// Faults are each injected once, and each epoch gets the next with a chance of FaultOdds.
	Faults    []Fault
	FaultOdds float64
	// Seed fixes the order of the faults and their details. Which batch each one
	// meets also depends on timing, since the processes are real.
	Seed uint64
}

// orders is what the operator wants of every job.
type orders struct {
	version          int
	settings         Settings
	draining, paused bool
}

// Worker is a running pipeline. It stops when the test ends.
type Worker struct {
	// Patience bounds each wait. By default it only turns a hang into a failure.
	Patience time.Duration

	tb         testing.TB
	options    Options
	pipeline   *pipeline
	companions []*companion
	partitions []*partition
	logPath    string
	began      time.Time
	ctx        context.Context
	stop       context.CancelCauseFunc
	// failureSeen says that the test has had the failure from a method.
	failureSeen bool

	mu      sync.Mutex
	orders  orders
	deck    deck
	sent    int
	rows    []Row
	firings int
	refusal error
}

// Start makes a pipeline with "urlflow flow spec", and runs it.
func Start(tb testing.TB, options Options) *Worker {
	tb.Helper()
	user := harness.New(tb)
	user.Program, user.Env = cmp.Or(options.Program, user.Program), append(user.Env, options.Env...)
	spec := user.Run(append([]string{
		"flow", "spec", "--cluster", "cluster.invalid", "--pipeline", "//pipeline",
		"--input-queue", "//urls", "--consumer", "//consumer", "--output-queue", "//results",
	}, options.Flags...)...).Expect(0).Stdout
	p, err := parsePipeline([]byte(spec))
	if err != nil {
		tb.Fatalf("the pipeline is refused: %v\n%s", err, spec)
	}
	p.static = options.Static.over(p.static)
	options.Epoch = cmp.Or(options.Epoch, time.Duration(p.limits.BatchMS)*time.Millisecond)
	options.Deadline = cmp.Or(options.Deadline, p.deadline)
	options.ClockStep = cmp.Or(options.ClockStep, 5*time.Second)

	w := &Worker{
		Patience: 90 * time.Second,
		tb:       tb, options: options, pipeline: p,
		logPath: user.Path("companions.log"), began: time.Now(), deck: newDeck(options),
	}
	log, err := os.OpenFile(w.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { log.Close() })
	for range cmp.Or(options.Companions, 1) {
		w.companions = append(w.companions, &companion{user: user, log: log})
	}
	for i := range cmp.Or(options.Partitions, p.limits.Parameters.Partitions) {
		w.partitions = append(w.partitions, &partition{
			worker: w,
			random: rand.New(rand.NewPCG(options.Seed, uint64(i+1))),
			store:  store{states: map[stateID][]byte{}},
			home:   i % len(w.companions),
		})
	}
	w.run()
	return w
}

func (w *Worker) run() {
	w.ctx, w.stop = context.WithCancelCause(w.tb.Context())
	var group sync.WaitGroup
	spawn := func(task func(context.Context) error) { group.Go(func() { w.stop(task(w.ctx)) }) }
	for i, c := range w.companions {
		spawn(c.supervise)
		spawn(func(ctx context.Context) error { return w.watch(ctx, w.caller(i)) })
	}
	for _, p := range w.partitions {
		spawn(p.run)
	}
	w.tb.Cleanup(func() {
		group.Wait()
		if err := errors.Join(w.failure(), w.refusal); err != nil && !w.failureSeen {
			w.tb.Error(err)
		}
		if w.tb.Failed() {
			w.tb.Logf("the companions' log:\n%.20000s", w.Log())
		}
	})
}

func (w *Worker) failure() error {
	if err := context.Cause(w.ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (w *Worker) caller(companion int) caller {
	return caller{connect: w.companions[companion].connect, deadline: w.options.Deadline, refused: func(err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.refusal = cmp.Or(w.refusal, err)
	}}
}

// watch checks a companion's health, and removes the jobs that no partition owns.
func (w *Worker) watch(ctx context.Context, c caller) error {
	const epochsApart = 15
	for sleep(ctx, epochsApart*w.options.Epoch) {
		if err := c.checkInfo(ctx, w.pipeline.id); err != nil {
			return err
		}
		ids, err := c.listJobs(ctx)
		for _, id := range ids {
			w.mu.Lock()
			owned := slices.ContainsFunc(w.partitions, func(p *partition) bool { return proto.Equal(p.jobID, id) })
			w.mu.Unlock()
			if !owned {
				err = errors.Join(err, c.removeJob(ctx, id))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// clock is the controller's time, in Unix seconds. It is never ahead of the real one.
func (w *Worker) clock() uint64 {
	return uint64(w.began.Add(time.Since(w.began).Truncate(w.options.ClockStep)).Unix())
}
