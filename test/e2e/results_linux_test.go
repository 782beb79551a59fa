package e2e_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/urlflow/urlflow/test/harness"
)

// onTerminal returns the exit status of a command, and all that it showed.
func onTerminal(t *testing.T, user *harness.User, args ...string) (int, string) {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("no terminal can be made:", err)
	}
	defer screen.Close()
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	if err != nil || unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0) != nil {
		t.Fatal("cannot unlock the terminal:", err)
	}
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	command := user.Command(t.Context(), args...)
	command.Stdout, command.Stderr = terminal, terminal
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	terminal.Close()
	shown, _ := io.ReadAll(screen) // it ends with an error once the program has
	_ = command.Wait()
	return command.ProcessState.ExitCode(), string(shown)
}

func TestResultsCannotControlATerminal(t *testing.T) {
	t.Parallel()
	user := withResults(t, `{"url":"http://a.test/\u001b[2J`+"\u009b\u202e"+`end","outcome":"ok"}`, 1)
	for _, format := range []string{"jsonl", "csv", "urls"} {
		if code, shown := onTerminal(t, user, "results", "out", "--format", format); code != 0 ||
			strings.ContainsAny(shown, "\x1b\u009b\u202e") || !strings.Contains(shown, "end") {
			t.Errorf("%s: status %d, %q", format, code, shown)
		}
	}
	if code, shown := onTerminal(t, user, "results", "out", "--format", "parquet"); code != 2 || !strings.Contains(shown, "-o FILE") || strings.Contains(shown, "PAR1") {
		t.Errorf("parquet: status %d, %q", code, shown)
	}
}

func TestResultsThatCannotBeWrittenLeaveTheEarlierFile(t *testing.T) {
	t.Parallel()
	user := withResults(t, plainResult, 1000)
	user.WriteFile("a.csv", "earlier")
	user.Wrapper = []string{"sh", "-c", `ulimit -f 8 && exec "$@"`, "sh"}
	user.Run("results", "out", "-o", "a.csv").Expect(1, "cannot write a.csv", "too large")
	if left, _ := os.ReadDir(user.Dir); len(left) != 2 || user.Output(".").Read("a.csv") != "earlier" {
		t.Errorf("the folder has %v, or the file has changed", left)
	}
}

func TestResultsGoToStandardOutputByItsNames(t *testing.T) {
	t.Parallel()
	user := withResults(t, plainResult, 1)
	user.Wrapper = []string{"sh", "-c", `exec "$@" >> all`, "sh"}
	user.Run("results", "out", "-o", "-").Expect(0)
	user.Run("results", "out", "-o", "/dev/stdout").Expect(0)
	if got := user.Output(".").Read("all"); got != plainResult+"\n"+plainResult+"\n" {
		t.Errorf("got %q", got)
	}
}
