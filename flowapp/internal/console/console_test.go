package console

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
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

func TestAReaderThatStopsHoldsUpNothingAndGetsTheLastWords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		c, line := New(writer), strings.Repeat("x", 999)
		c.Detach()
		for range 2 * maxQueued / len(line) {
			c.Printf("%s", line)
		}
		c.Printf("the end")
		began := time.Now()
		c.Flush(time.Second)
		if time.Since(began) != time.Second {
			t.Errorf("the flush gave up after %s", time.Since(began))
		}

		go func() {
			c.Flush(time.Second)
			_ = writer.Close()
		}()
		text, _ := io.ReadAll(reader)
		lines, last, _ := strings.Cut(string(text), "the end\n")
		if len(text) > maxQueued+2*chunk || strings.ReplaceAll(lines, line+"\n", "") != "" || !strings.Contains(last, "messages were dropped") {
			t.Errorf("got %d bytes, which end in %q", len(text), last)
		}
	})
}
