package console

import (
	"strings"
	"testing"
)

func TestTextCannotControlTheTerminal(t *testing.T) {
	var out strings.Builder
	New(&out).Printf("%s", "é \"q\"\x1b[2J\r\n\u202e\u009b\xff")
	if want := `é "q"\x1b[2J\r\n\u202e\u009b\xff` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestStatusFitsAndStaysBelowMessages(t *testing.T) {
	var out strings.Builder
	c := &Console{out: &out, width: func() int { return 5 }}
	c.SetStatus("123456")
	c.Printf("note")
	c.SetStatus("")
	if want := "1234\r\x1b[Knote\n1234\r\x1b[K"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
