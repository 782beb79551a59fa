package console

import (
	"fmt"
	"log"
	"log/slog"
	"strings"
	"time"
)

// Style is how much a console says, and to whom.
type Style struct {
	// Quiet leaves only warnings and errors; Verbose adds the debug records.
	Quiet, Verbose bool
	// JSON makes every line a JSON object, for a program.
	JSON bool
}

// SetStyle is called before the console is shared between goroutines.
func (c *Console) SetStyle(style Style) {
	c.style = style
	if style.Quiet || style.JSON {
		c.DropStatus()
	}
}

// Logger returns a logger in the console's style.
func (c *Console) Logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: slog.LevelInfo}
	switch {
	case c.style.Verbose:
		options.Level = slog.LevelDebug
	case c.style.Quiet:
		options.Level = slog.LevelWarn
	}
	if !c.style.JSON {
		return slog.New(slog.NewTextHandler(c, options))
	}
	options.ReplaceAttr = func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Value.Kind() == slog.KindString {
			attr.Value = slog.StringValue(Escape(attr.Value.String()))
		}
		return attr
	}
	return slog.New(slog.NewJSONHandler(c.out, options))
}

// Adopt makes the lines of another logger, such as the one that net/http writes to,
// warnings of a console whose every line must be JSON.
func (c *Console) Adopt(other *log.Logger) {
	if c.style.JSON {
		other.SetFlags(0)
		other.SetOutput(adopted{c})
	}
}

type adopted struct{ console *Console }

func (a adopted) Write(line []byte) (int, error) {
	a.console.Logger().Warn(strings.TrimSuffix(string(line), "\n"))
	if queue := a.console.queue; queue != nil {
		queue.flush(10 * time.Millisecond) // log.Fatal ends the process next
	}
	return len(line), nil
}

// Tell gives a person the lines, or a program one record of the named event.
func (c *Console) Tell(lines []string, event string, fields ...any) {
	if c.style.JSON {
		c.Logger().Info(event, fields...)
	} else if !c.style.Quiet {
		for _, line := range lines {
			c.print(line)
		}
	}
}

// Printf tells one line, above the status line if there is one.
func (c *Console) Printf(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	c.Tell([]string{line}, line)
}

// Fail tells why the program ends, in any style.
func (c *Console) Fail(err error) {
	if c.style.JSON {
		c.Logger().Error(err.Error())
		return
	}
	_, _ = fmt.Fprintf(c, "urlflow: %v\n", err) // Write does not fail
}
