//go:build unix

package exec

import (
	"os/exec"
	"syscall"
)

// killWithChildren gives the program a process group of its own, all of which a
// cancellation kills. It also keeps a Ctrl-C from passing for the program's failure.
func killWithChildren(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}

// killLeftovers ends the children of a program that has ended. While it has any,
// its id is given to no other process.
func killLeftovers(command *exec.Cmd) { _ = command.Cancel() } // as a rule there are none
