// Package flowapp is the urlflow program: its commands, settings and wiring.
//
// To build it with a fetcher of your own, pass [ProvideFetcher] to [Main].
package flowapp

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"time"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/flowapp/internal/console"
)

const (
	exitOK          = 0
	exitUnfinished  = 1
	exitUsage       = 2
	exitFailedURLs  = 3
	exitInterrupted = 130
)

// Main runs the command that [os.Args] names, and returns the exit status. The
// options are added to the application that downloads. Main handles the
// process's interrupts, tunes its garbage collector, and takes over its standard
// logger if the log is to be JSON, so call it from main.
func Main(options ...fx.Option) int {
	ctx, release := untilInterrupted()
	defer release()

	p := &program{name: os.Args[0], stdin: os.Stdin, stdout: os.Stdout, console: console.New(os.Stderr), stdLog: log.Default(), options: options}
	p.console.Detach()
	status := p.run(ctx, os.Args[1:])
	if status == exitInterrupted {
		p.console.Flush(300 * time.Millisecond)
	} else {
		p.console.Flush(5 * time.Second)
	}
	return status
}

// program is what a command has of the world outside it.
type program struct {
	// name is how the program was called, for the commands that it suggests.
	name    string
	stdin   io.Reader
	stdout  io.Writer
	console *console.Console
	// stdLog is the standard logger, or nil if that is not the command's to change.
	stdLog  *log.Logger
	options []fx.Option
}

func (p *program) run(ctx context.Context, args []string) int {
	err := p.dispatch(ctx, args)
	switch {
	case err == nil:
		return exitOK
	case interrupted(ctx, err):
		return exitInterrupted
	}
	p.console.Fail(err)
	if errors.As(err, new(failedURLs)) {
		return exitFailedURLs
	}
	if errors.As(err, new(usageError)) || errors.As(err, new(*lists.Error)) || errors.Is(err, local.ErrOtherSettings) {
		return exitUsage
	}
	return exitUnfinished
}

// interrupted tells the user's interrupt from a cancellation inside a fetcher.
func interrupted(ctx context.Context, err error) bool {
	return ctx.Err() != nil && errors.Is(err, context.Canceled)
}

// usageError is a mistake on the command line.
type usageError struct{ error }
