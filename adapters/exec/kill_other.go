//go:build !unix

package exec

import (
	"os/exec"
	"strconv"
)

// killWithChildren makes a cancellation end the program's whole tree, as Windows does it.
func killWithChildren(command *exec.Cmd) {
	command.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run()
	}
}

// killLeftovers does nothing: Windows knows a tree only while its root lives.
func killLeftovers(*exec.Cmd) {}
