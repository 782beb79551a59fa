//go:build !linux

package lists

import "os"

func namelessFile() (*os.File, error) { return unlinkedFile() }
