package console

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEscapingKeepsCharactersThatWritesSplit(t *testing.T) {
	var shown strings.Builder
	_, err := io.Copy(Escaping(&shown), iotest.OneByteReader(strings.NewReader("é\x1b\n\u202e\n")))
	if want := `é\x1b` + "\n" + `\u202e` + "\n"; err != nil || shown.String() != want {
		t.Errorf("got %q, %v; want %q", &shown, err, want)
	}
}
