package flowapp

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// echoTime is how long further signals count as the first. The timeout command and
// process supervisors send one to the process and another to its group.
const echoTime = 250 * time.Millisecond

// untilInterrupted returns a context that ends with the first signal. One that comes
// after echoTime ends the process at once, which loses no result.
func untilInterrupted() (_ context.Context, release func()) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	stillWaiting := context.AfterFunc(ctx, func() { time.AfterFunc(echoTime, stop) })
	return ctx, func() {
		// After a signal the handler stays, or an echo could take the exit status's place.
		if stillWaiting() {
			stop()
		}
	}
}
