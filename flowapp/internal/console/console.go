// Package console writes messages and a status line for a person. No text that
// passes through it can control the terminal.
package console

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Console may be used from many goroutines.
type Console struct {
	out io.Writer
	// queue is out, once the console no longer waits for its reader.
	queue *queue
	style Style
	// width is nil unless out is a terminal.
	width func() int

	mu     sync.Mutex
	status string
}

// New returns a console that writes to out.
func New(out io.Writer) *Console {
	c := &Console{out: out}
	if file, ok := out.(*os.File); ok && IsTerminal(file) && os.Getenv("TERM") != "dumb" {
		c.width = func() int {
			if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
				return columns
			}
			return 80
		}
	}
	return c
}

// Detach makes the console write in the background, so that a reader who has stopped
// holds up no work. It is called before the console is shared, and Flush at the end.
func (c *Console) Detach() {
	c.queue = newQueue(c.out)
	c.out = c.queue
}

// Flush waits until all is written, or the reader has taken nothing for limit.
func (c *Console) Flush(limit time.Duration) {
	if dropped := c.queue.takeDropped(); dropped > 0 {
		c.Logger().Warn("standard error was not read in time, so messages were dropped", "messages", dropped)
	}
	c.queue.flush(limit)
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream io.Reader) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// DropStatus makes the console a plain one. It is called before a status is shown.
func (c *Console) DropStatus() { c.width = nil }

// Live reports whether the console is a terminal, which can show a status line.
func (c *Console) Live() bool { return c.width != nil }

// print writes one line, above the status line if there is one.
func (c *Console) print(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw(Escape(line)+"\n", c.status)
}

// Write prints whole lines, for a logger.
func (c *Console) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		c.print(strings.TrimSuffix(line, "\n"))
	}
	return len(text), nil
}

// SetStatus replaces a live console's status line; an empty one removes it.
func (c *Console) SetStatus(status string) {
	if !c.Live() {
		return
	}
	// A line that wrapped could not be erased.
	status = fmt.Sprintf("%.*s", c.width()-1, Escape(status))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw("", status)
}

func (c *Console) draw(lines, status string) {
	const eraseLine = "\r\x1b[K"
	if c.status != "" {
		lines = eraseLine + lines
	}
	c.status = status
	_, _ = io.WriteString(c.out, lines+status) // there is nowhere else to report a failure
}

// Escape spells out control characters, direction overrides and broken UTF-8.
func Escape(text string) string {
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return safe.String()
}
