package bench_test

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// cost is what a whole process took.
type cost struct {
	elapsed, cpu time.Duration
	// peakMiB is its largest resident size, or 0 on a system without /proc.
	peakMiB float64
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// measure runs a command, which must succeed. The peak is polled, because the
// figure of wait4 includes that of the process that started the command.
func measure(b *testing.B, command *exec.Cmd) (c cost) {
	b.Helper()
	var stderr bytes.Buffer
	if command.Stderr == nil {
		command.Stderr = &stderr
	}
	began, ended := time.Now(), make(chan error)
	must(b, command.Start())
	go func() { ended <- command.Wait() }()
	for poll := time.Tick(50 * time.Millisecond); ; {
		select {
		case err := <-ended:
			if err != nil {
				b.Fatalf("%s: %v\n%s", command, err, &stderr)
			}
			c.elapsed, c.cpu = time.Since(began), command.ProcessState.UserTime()+command.ProcessState.SystemTime()
			return c
		case <-poll:
			c.peakMiB = max(c.peakMiB, peakMiB(command.Process))
		}
	}
}

// peakMiB is 0 once the process has ended.
func peakMiB(process *os.Process) float64 {
	var kiB float64
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &kiB)
	return kiB / 1024
}

// fetch measures a run into a new folder, requires count results that each have
// the given text, and removes the folder.
func fetch(b *testing.B, count int, text string, args ...string) cost {
	b.Helper()
	user := newUser(b)
	c := measure(b, user.Command(b.Context(), append([]string{"fetch", "--out", "out"}, args...)...))
	results, err := os.Open(user.Path("out/results.jsonl"))
	must(b, err)
	defer results.Close()
	lines := bufio.NewScanner(results)
	for ; lines.Scan(); count-- {
		if !bytes.Contains(lines.Bytes(), []byte(text)) {
			b.Fatalf("no %s in %s", text, lines.Bytes())
		}
	}
	if count != 0 {
		b.Fatalf("%d results are missing (%v)", count, lines.Err())
	}
	must(b, os.RemoveAll(user.Path("out")))
	return c
}

// writeList returns the path of a list that is never whole in memory.
func writeList(b *testing.B, count int, line func(i int) string) string {
	b.Helper()
	file, err := os.Create(filepath.Join(b.TempDir(), "urls.txt"))
	must(b, err)
	out := bufio.NewWriter(file)
	for i := range count {
		fmt.Fprintln(out, line(i))
	}
	must(b, out.Flush())
	must(b, file.Close())
	return file.Name()
}
