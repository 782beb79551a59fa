package flowapp

import (
	"context"
	"fmt"
	"os"

	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/flowapp/internal/demo"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

type demoCommand struct {
	Out string `placeholder:"DIR" help:"Output folder; a new one inside it if it holds a run (default: a new temporary folder)."`
}

// Run downloads the sample sites with the default settings.
func (c *demoCommand) Run(ctx context.Context, p *program) error {
	chosen, err := settings.Defaults(settings.Fetch)
	if err != nil {
		return err
	}
	if err := settings.CheckOut(c.Out); c.Out != "" && err != nil {
		return usageError{err}
	}
	if chosen.Out, err = c.folder(); err != nil {
		return fmt.Errorf("cannot make the output folder: %w", err)
	}
	sites, err := demo.Serve(ctx)
	if err != nil {
		return err
	}
	defer sites.Close()
	for _, network := range sites.Networks {
		chosen.AllowNet = append(chosen.AllowNet, settings.Network(network))
	}

	p.console.Printf("Downloading %d URLs from sample sites on this machine, at %g requests a second to each host.", len(sites.URLs), chosen.Rate)
	for _, note := range sites.Notes {
		p.console.Printf("  %s", note)
	}
	err = p.download(ctx, chosen, []lists.Input{lists.Arguments(sites.URLs)}, nil)
	switch {
	case err == nil:
		p.console.Printf("Next, with a list of your own: urlflow fetch urls.txt")
	case interrupted(ctx, err):
		p.console.Printf("Interrupted. Run the demo again to start afresh.")
	}
	return err
}

// folder is never one that holds a run: the sites of an earlier demo are gone,
// and other URLs are not the demo's to fetch.
func (c *demoCommand) folder() (string, error) {
	if c.Out != "" && !local.Exists(c.Out) {
		return c.Out, nil
	}
	return os.MkdirTemp(c.Out, "urlflow-demo-")
}
