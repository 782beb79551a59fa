package pace

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/urlflow/urlflow/httpfetch/internal/wait"
)

// Bandwidth shares out the bytes that may be read in a second. It is safe for concurrent use.
type Bandwidth struct {
	// limiter is nil if there is no limit.
	limiter atomic.Pointer[rate.Limiter]
}

// Bandwidth is that of all the pacer's requests.
func (p *Pacer) Bandwidth() *Bandwidth { return &p.bandwidth }

func (b *Bandwidth) set(bytesPerSecond int64) {
	switch old := b.limiter.Load(); {
	case bytesPerSecond <= 0:
		b.limiter.Store(nil)
	case old == nil || old.Limit() != rate.Limit(bytesPerSecond):
		// A tenth of a second's worth makes up for timers that are late.
		b.limiter.Store(rate.NewLimiter(rate.Limit(bytesPerSecond), int(min(max(bytesPerSecond/10, 1), math.MaxInt32))))
	}
}

// Portion is the most that one read should take, or zero if there is no limit.
func (b *Bandwidth) Portion() int {
	if limiter := b.limiter.Load(); limiter != nil {
		return limiter.Burst()
	}
	return 0
}

// Pay waits until bytes that have been read are within the limit. The only error is that of ctx.
func (b *Bandwidth) Pay(ctx context.Context, bytes int) error {
	limiter := b.limiter.Load()
	if limiter == nil {
		return nil
	}
	// The limit may have been lowered since the read.
	if delay := limiter.ReserveN(time.Now(), min(bytes, limiter.Burst())).Delay(); delay > 0 {
		return wait.For(ctx, delay)
	}
	return nil
}
