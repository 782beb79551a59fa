package flowapp

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"go.uber.org/fx"
)

// leastMemoryLimit leaves room for the state's cache within 256 MiB.
const leastMemoryLimit = 120 << 20

// tuneCollector trades memory for speed up to a soft limit, unless the user has
// chosen. The limit follows the memory in use: thousands of connections may need
// more than any fixed one, and the collector would then run without pause.
func tuneCollector(lifecycle fx.Lifecycle) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(400)
	ctx, stop := context.WithCancel(context.Background())
	lifecycle.Append(fx.StartStopHook(func() {
		go func() {
			inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
			for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-tick {
				metrics.Read(inUse)
				debug.SetMemoryLimit(max(leastMemoryLimit, int64(inUse[0].Value.Uint64()*7/4+inUse[1].Value.Uint64())))
			}
		}()
	}, stop))
}
