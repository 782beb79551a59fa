package flowapp

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/urlflow/urlflow/adapters/flow/resultrows"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

type flowCollectCommand struct {
	Input     string        `arg:"" optional:"" default:"-" name:"file|-" help:"Result rows in YSON (default: standard input)."`
	Out       string        `required:"" placeholder:"DIR" help:"Output folder."`
	Store     string        `placeholder:"KIND" help:"How bodies are kept: ${stores} (default: as the folder does, or files)."`
	ShardSize settings.Size `default:"1GiB" placeholder:"SIZE" help:"Size of a warc or tar shard (default ${default})."`
}

// Help is the long part of the command's help.
func (*flowCollectCommand) Help() string {
	return `Each row becomes a line of results.jsonl, with its carried columns in meta. Results that the folder already has are skipped, so the same command again resumes.

Examples:

	yt read-table //home/urlflow/results --format yson |
	  urlflow flow collect --out photos --store tar
	urlflow flow collect results.yson --out photos

Exit status: 0 every row is in the folder; 1 the folder could not be written; 2 wrong usage or unreadable input; 130 interrupted.`
}

// Run makes the output folder only once the first row has proved to be a result.
func (c *flowCollectCommand) Run(ctx context.Context, p *program) error {
	if err := c.check(p); err != nil {
		return usageError{err}
	}
	name, input := "standard input", p.stdin
	if c.Input != "-" {
		file, err := unlessInterrupted(ctx, func() (*os.File, error) { return os.Open(c.Input) })
		if err != nil {
			return &lists.Error{Name: c.Input, Err: err}
		}
		defer file.Close()
		name, input = c.Input, file
	}
	rows, err := unlessInterrupted(ctx, func() (*resultrows.Reader, error) { return resultrows.Open(name, input, httpfetch.Host) })
	if err != nil {
		return err
	}
	done, err := local.Collect(ctx, local.Destination{Dir: c.Out, Store: c.Store, ShardSize: int64(c.ShardSize), Normalize: httpfetch.Normalize}, rows)
	if err == nil || done != (local.Collected{}) {
		c.tell(p.console, done, err == nil)
	}
	return err
}

func (c *flowCollectCommand) check(p *program) error {
	s, err := settings.Defaults(settings.Fetch)
	if err != nil {
		return err
	}
	s.Store, s.ShardSize = cmp.Or(c.Store, s.Store), c.ShardSize
	if err := cmp.Or(s.Check(settings.Fetch), settings.CheckOut(c.Out)); err != nil {
		return err
	}
	if c.Input == "-" && console.IsTerminal(p.stdin) {
		return errors.New("give a file of result rows, or pipe them in from yt read-table --format yson")
	}
	return nil
}

func (c *flowCollectCommand) tell(out *console.Console, done local.Collected, finished bool) {
	out.Printf("Results added to %s: %d (%s).", c.Out, done.Added, settings.Size(done.Bytes))
	if done.Known > 0 {
		out.Printf("Skipped, because the folder has the very same result: %d.", done.Known)
	}
	if done.Repeats > 0 {
		out.Printf("Warning: added beside another result with the same URL and carried values: %d.", done.Repeats)
	}
	if !finished {
		out.Printf("The input was not read to its end. Collect all of it again to go on: no result is added twice.")
	}
}
