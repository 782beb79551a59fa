package flowapp

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"go.uber.org/fx"
)

// leastMemoryLimit leaves room for the state's cache within 256 MiB.
const leastMemoryLimit = 120 << 20

// collector trades memory for speed up to a soft limit, unless the user has
// chosen. The limit follows the memory in use: thousands of connections may need
// more than any fixed one, and the garbage collector would then run without pause.
type collector struct {
	stopped chan struct{}
	tuning  sync.WaitGroup
}

func collectorModule() fx.Option { return fx.Module("collector", fx.Provide(newCollector)) }

func newCollector(lifecycle fx.Lifecycle) *collector {
	c := &collector{stopped: make(chan struct{})}
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		lifecycle.Append(fx.StartStopHook(func() { c.tuning.Go(c.tune) }, c.stop))
	}
	return c
}

func (c *collector) tune() {
	debug.SetGCPercent(400)
	inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for ticks := time.Tick(200 * time.Millisecond); ; {
		metrics.Read(inUse)
		debug.SetMemoryLimit(max(leastMemoryLimit, int64(inUse[0].Value.Uint64()*7/4+inUse[1].Value.Uint64())))
		select {
		case <-ticks:
		case <-c.stopped:
			return
		}
	}
}

func (c *collector) stop() {
	close(c.stopped)
	c.tuning.Wait()
}
