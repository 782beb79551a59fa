package flowapp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urlflow/urlflow/flowapp/internal/outfile"
	"github.com/urlflow/urlflow/flowapp/internal/report"
)

type reportCommand struct {
	Dir  string `arg:"" help:"The output folder of a fetch."`
	JSON bool   `help:"Print JSON instead of text."`
	HTML string `placeholder:"FILE" help:"Write a self-contained page instead of text."`
}

// Help is the long part of the command's help.
func (*reportCommand) Help() string {
	return `Examples:

	urlflow report urlflow-out
	urlflow report urlflow-out --json | jq .failed
	urlflow report urlflow-out --html report.html`
}

// Run reads the folder, and changes nothing of the run's.
func (c *reportCommand) Run(ctx context.Context, p *program) error {
	var page outfile.Target
	if c.HTML != "" {
		var err error
		if page, err = outfile.Find(c.HTML, c.Dir); err != nil {
			return usageError{fmt.Errorf("--html: %w", err)}
		}
	}
	found, err := report.Read(ctx, c.Dir, time.Now())
	if errors.Is(err, context.Canceled) {
		return err
	} else if err != nil {
		return usageError{err}
	}
	if c.HTML != "" {
		if err := page.Write(found.WriteHTML); err != nil {
			return err
		}
		p.console.Printf("Wrote %s", c.HTML)
	}
	switch {
	case c.JSON:
		return found.WriteJSON(p.stdout)
	case c.HTML == "":
		return found.WriteText(p.stdout)
	}
	return nil
}
