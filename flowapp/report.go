package flowapp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/urlflow/urlflow/adapters/results"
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
	if err := c.checkPage(); err != nil {
		return usageError{fmt.Errorf("--html: %w", err)}
	}
	found, err := report.Read(ctx, c.Dir, time.Now())
	if errors.Is(err, context.Canceled) {
		return err
	} else if err != nil {
		return usageError{err}
	}
	if c.HTML != "" {
		if err := writePage(c.HTML, found); err != nil {
			return fmt.Errorf("cannot write the page: %w", err)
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

// checkPage finds a wrong path before the results are read, which can take long.
func (c *reportCommand) checkPage() error {
	if c.HTML == "" {
		return nil
	}
	page, err := os.Stat(c.HTML)
	if err != nil {
		_, err = os.Stat(filepath.Dir(c.HTML))
		return err
	}
	if page.IsDir() {
		return fmt.Errorf("%s is a folder; give a file's name", c.HTML)
	}
	for _, name := range []string{results.File, results.StatusFile} {
		if kept, err := os.Stat(filepath.Join(c.Dir, name)); err == nil && os.SameFile(page, kept) {
			return fmt.Errorf("the page would replace the run's %s", name)
		}
	}
	return nil
}

func writePage(path string, found *report.Report) error {
	var page bytes.Buffer
	if err := found.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o666)
}
