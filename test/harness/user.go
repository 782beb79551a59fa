package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// User runs urlflow in a working folder of its own.
type User struct {
	// Dir is the working folder, empty at first.
	Dir string
	// Env is the program's whole environment. It inherits no proxy and no
	// URLFLOW_ setting, and its home and temporary folder go with the test.
	Env []string
	// Wrapper, if set, is a command that is given the program and its
	// arguments, such as: sh -c 'ulimit -n 256 && exec "$@"' sh.
	Wrapper []string
	// Program is the binary: urlflow, unless a test puts in one that adds a fetcher.
	Program string

	tb testing.TB
}

// New returns a user whose files and processes last until the test ends.
func New(tb testing.TB) *User {
	tb.Helper()
	home := tb.TempDir()
	env := []string{"HOME=" + home, "TMPDIR=" + home, "TMP=" + home, "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	for _, name := range []string{"PATH", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return &User{Dir: tb.TempDir(), Env: env, tb: tb, Program: Binary(tb)}
}

// Path resolves a name as the program would.
func (u *User) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(u.Dir, name)
}

// WriteFile makes or replaces a file, and returns its name.
func (u *User) WriteFile(name, content string) string {
	u.tb.Helper()
	if err := os.WriteFile(u.Path(name), []byte(content), 0o600); err != nil {
		u.tb.Fatal(err)
	}
	return name
}

// WriteList writes a text list, and returns its name.
func (u *User) WriteList(name string, lines []string) string {
	u.tb.Helper()
	return u.WriteFile(name, strings.Join(lines, "\n")+"\n")
}

// Run runs the program to its end, with nothing on standard input.
func (u *User) Run(args ...string) Exit {
	u.tb.Helper()
	p := u.Start(args...)
	p.CloseStdin()
	return p.Wait()
}

// Start starts the program, with standard input left open.
func (u *User) Start(args ...string) *Process {
	u.tb.Helper()
	return start(u.tb, u.Command(u.tb.Context(), args...))
}

// Command is the program, for a caller that starts and waits for it by itself.
func (u *User) Command(ctx context.Context, args ...string) *exec.Cmd {
	words := append(append(append([]string{}, u.Wrapper...), u.Program), args...)
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Env = u.Dir, u.Env
	return command
}

// Output is the output folder of that name.
func (u *User) Output(name string) Output {
	return Output{Dir: u.Path(name), tb: u.tb}
}
