package lists

import (
	"io"
	"os"
	"time"
)

// patient holds back the end of a pipe for a moment. Ctrl-C kills a pipe's writer
// too, perhaps in the middle of a line, and that must not pass for the list's end:
// the pause lets the interrupt arrive first.
func patient(r io.Reader) io.Reader {
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
			return io.MultiReader(r, slowEnd{})
		}
	}
	return r
}

type slowEnd struct{}

func (slowEnd) Read([]byte) (int, error) {
	time.Sleep(100 * time.Millisecond)
	return 0, io.EOF
}
