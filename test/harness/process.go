package harness

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// Process is a running program. It is killed when the test ends.
type Process struct {
	// Patience bounds each wait. It only turns a hang into a failure, so it is
	// far longer than a loaded machine needs.
	Patience time.Duration

	tb             testing.TB
	command        *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr transcript
	ended          chan struct{}
	elapsed        time.Duration // set before ended is closed
}

func start(tb testing.TB, command *exec.Cmd) *Process {
	tb.Helper()
	p := &Process{Patience: 90 * time.Second, tb: tb, command: command, ended: make(chan struct{})}
	command.Stdout, command.Stderr = &p.stdout, &p.stderr
	command.WaitDelay = 10 * time.Second // a wrapper's child may hold the pipes
	var err error
	if p.stdin, err = command.StdinPipe(); err != nil {
		tb.Fatal(err)
	}
	began := time.Now()
	if err := command.Start(); err != nil {
		tb.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = command.Wait() // ProcessState says how it ended
		p.elapsed = time.Since(began)
	}()
	tb.Cleanup(func() { <-p.ended })
	return p
}

// Send writes text to standard input.
func (p *Process) Send(text string) {
	p.tb.Helper()
	if _, err := io.WriteString(p.stdin, text); err != nil {
		p.tb.Fatalf("%v\n%s", err, p.Stderr())
	}
}

// CloseStdin ends standard input.
func (p *Process) CloseStdin() {
	_ = p.stdin.Close() // closed already if the program has ended
}

// Stderr is what the program has written to standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Signal sends a signal, such as [os.Interrupt] or [os.Kill]. It reports false
// if the program had ended.
func (p *Process) Signal(signal os.Signal) bool {
	return p.command.Process.Signal(signal) == nil
}

// Await polls until the condition holds, and fails the test if the program ends first.
func (p *Process) Await(what string, holds func() bool) {
	p.tb.Helper()
	timeout := time.After(p.Patience)
	for !holds() {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-p.ended:
			if !holds() {
				p.tb.Fatalf("the program ended before %s: %s", what, p.Wait())
			}
			return
		case <-timeout:
			p.tb.Fatalf("waited %s for %s\n%s", p.Patience, what, p.Stderr())
		}
	}
}

// Wait waits for the program to end.
func (p *Process) Wait() Exit {
	p.tb.Helper()
	select {
	case <-p.ended:
	case <-time.After(p.Patience):
		p.tb.Fatalf("%s did not end within %s\n%s", p.command, p.Patience, p.Stderr())
	}
	return Exit{
		ProcessState: p.command.ProcessState,
		Stdout:       p.stdout.String(),
		Stderr:       p.Stderr(),
		Elapsed:      p.elapsed,
		tb:           p.tb,
	}
}

// Exit is how a program ended. Its ExitCode is -1 if a signal killed it.
type Exit struct {
	*os.ProcessState
	Stdout, Stderr string
	Elapsed        time.Duration

	tb testing.TB
}

func (e Exit) String() string {
	return fmt.Sprintf("%s\nstdout:\n%sstderr:\n%s", e.ProcessState, e.Stdout, e.Stderr)
}

// Expect stops the test unless the exit status is code, and fails it unless
// standard error holds each phrase.
func (e Exit) Expect(code int, phrases ...string) Exit {
	e.tb.Helper()
	if e.ExitCode() != code {
		e.tb.Fatalf("want exit status %d, got %s", code, e)
	}
	for _, phrase := range phrases {
		if !strings.Contains(e.Stderr, phrase) {
			e.tb.Errorf("standard error lacks %q:\n%s", phrase, e.Stderr)
		}
	}
	return e
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
