//go:build unix

package flowapp

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"go.uber.org/fx"
)

// The child is this test, as a program that never finishes stopping.
func TestOnlyALaterSignalEndsTheProcessAtOnce(t *testing.T) {
	const childsFolder = "STUCK_CHILD_OUT"
	if out := os.Getenv(childsFolder); out != "" {
		os.Args = []string{"urlflow", "fetch", "-", "--out", out}
		Main(fx.Invoke(func(l fx.Lifecycle) {
			l.Append(fx.StartStopHook(func() { fmt.Println("started") }, func() { _, _ = io.Copy(io.Discard, os.Stdin) }))
		}))
		return
	}

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name(), "-test.timeout", "1m")
	child.Env = append(os.Environ(), childsFolder+"="+t.TempDir())
	_, stdinErr := child.StdinPipe()
	stdout, stdoutErr := child.StdoutPipe()
	if err := child.Start(); err != nil || stdinErr != nil || stdoutErr != nil {
		t.Fatal(err, stdinErr, stdoutErr)
	}
	if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "started\n" {
		t.Fatalf("the child said %q: %v", line, err)
	}

	began := time.Now()
	go func() {
		for ticks := time.Tick(time.Millisecond); child.Process.Signal(syscall.SIGTERM) == nil; {
			<-ticks
		}
	}()
	err := child.Wait()
	if status := child.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGTERM || time.Since(began) < echoTime {
		t.Errorf("after %s of signals: %v", time.Since(began), err)
	}
}
