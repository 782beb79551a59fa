// Package exec is a fetcher that runs a program for each URL, and takes its
// standard output as the body. No shell is involved.
//
// The address guard and robots.txt do not reach inside the program.
package exec

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/backend"
	"github.com/urlflow/urlflow/core"
)

// placeholder is the argument that the URL replaces. Without one, the URL comes last.
const placeholder = "{}"

// Config says what to run, and how.
type Config struct {
	// Command is the program and its arguments. The URL replaces "{}", or comes last.
	Command []string
	// Timeout limits one run, and must be positive.
	Timeout time.Duration
	// Normalize returns the http or https URL that a user's text stands for, without
	// credentials, or why there is none.
	Normalize func(url string) (string, error)
	// Acquire waits until the URL's host may be sent a request.
	Acquire func(ctx context.Context, url string) (release func(), err error)
}

// Fetcher is safe for concurrent use.
type Fetcher struct {
	config Config
	path   string
}

var _ core.Fetcher = (*Fetcher)(nil)

// New fails if the program cannot be found.
func New(config Config) (*Fetcher, error) {
	if len(config.Command) == 0 {
		return nil, errors.New("no command is given")
	}
	// Inside other text, a URL could become a part of a script.
	if slices.ContainsFunc(config.Command, func(word string) bool { return word != placeholder && strings.Contains(word, placeholder) }) {
		return nil, fmt.Errorf("%s must be an argument by itself", placeholder)
	}
	if !slices.Contains(config.Command, placeholder) {
		config.Command = append(slices.Clone(config.Command), placeholder)
	}
	path, err := exec.LookPath(config.Command[0])
	if err != nil {
		return nil, err
	}
	return &Fetcher{config: config, path: path}, nil
}

// ProcessURL implements [core.Fetcher]. It makes one attempt: a program has its own retries.
func (f *Fetcher) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	result := core.Result{Attempts: req.Attempts}
	url, err := f.config.Normalize(req.URL)
	if err == nil && len(url) > core.MaxURLBytes {
		err = errors.New("once escaped, the URL is too long to be an argument")
	}
	if err != nil {
		return backend.Conclude(ctx, result, backend.Fail(core.InvalidURL, "%v", err))
	}
	release, err := f.config.Acquire(ctx, url)
	if err != nil {
		return result, err
	}
	defer release()

	result.Attempts, result.FetchedAt = result.Attempts+1, time.Now()
	err = f.run(ctx, url, body, req.MaxBody)
	result.Duration = time.Since(result.FetchedAt)
	return backend.Conclude(ctx, result, err)
}

func (f *Fetcher) run(ctx context.Context, url string, body core.Sink, limit int64) error {
	ctx, kill := context.WithTimeout(ctx, f.config.Timeout)
	defer kill()
	arguments := slices.Clone(f.config.Command[1:])
	for i, argument := range arguments {
		if argument == placeholder {
			arguments[i] = url
		}
	}
	command, complaints := exec.CommandContext(ctx, f.path, arguments...), &tail{}
	command.Stderr, command.WaitDelay = complaints, 500*time.Millisecond
	killWithChildren(command)
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", f.path, err)
	}

	// The body ends when the last process that can write it does. One that has
	// left the group is not killed, and must not hold up the read.
	context.AfterFunc(ctx, func() { _ = output.Close() })
	saveErr := backend.Save(ctx, body, output, limit)
	if saveErr != nil {
		kill()
	}
	waitErr := command.Wait()
	killLeftovers(command)

	name := filepath.Base(f.path)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return backend.Fail(core.Timeout, "%s ran for more than %s%s", name, f.config.Timeout, complaints.lastLine())
	case saveErr != nil:
		return saveErr
	case command.ProcessState == nil:
		return waitErr
	case !command.ProcessState.Exited():
		// It may have been killed for this machine's sake, so the outcome is one that is retried.
		return backend.Fail(core.Truncated, "%s ended with %s%s", name, command.ProcessState, complaints.lastLine())
	case !command.ProcessState.Success():
		return backend.Fail(core.BadResponse, "%s ended with %s%s", name, command.ProcessState, complaints.lastLine())
	}
	return nil
}
