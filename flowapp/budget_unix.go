//go:build unix

package flowapp

import "syscall"

func descriptorLimit() int {
	const usual, plenty = 1024, 1 << 24
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return usual
	}
	return int(min(limit.Cur, plenty))
}
