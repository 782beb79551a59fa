package flowapp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/urlflow/urlflow/adapters/export"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/outfile"
)

// resultsCommand splits Outcome in the filter, since the parser would drop an empty name.
type resultsCommand struct {
	Dir     string   `arg:"" help:"The output folder of a fetch."`
	Format  string   `placeholder:"NAME" help:"jsonl, csv, parquet or urls (default: by the extension of FILE, or jsonl)."`
	Outcome []string `sep:"none" placeholder:"NAME" help:"Take the results with this outcome. May be repeated."`
	Failed  bool     `help:"Take the results that fetch --fail counts as failures."`
	Output  string   `short:"o" placeholder:"FILE" help:"Write to this file instead of standard output."`
}

// Help is the long part of the command's help.
func (*resultsCommand) Help() string {
	return `In CSV and Parquet, the keys of meta are columns. With --failed and --outcome, a result is taken if either takes it.

Examples:

	urlflow results urlflow-out -o results.parquet
	urlflow results urlflow-out --outcome ok --format csv > done.csv
	urlflow results urlflow-out --failed --format urls > again.txt

Exit status: 0 all is written; 1 it could not be; 2 wrong usage, or no output folder; 130 interrupted; 141 the reader of standard output stopped early.`
}

// Run reads the folder, and changes nothing of the run's.
func (c *resultsCommand) Run(ctx context.Context, p *program) error {
	format, err := export.ChooseFormat(c.Format, c.Output)
	if err != nil {
		return usageError{err}
	}
	filter, err := export.NewFilter(c.Outcome, c.Failed)
	if err != nil {
		return usageError{err}
	}
	folder, err := results.Open(c.Dir)
	if err != nil {
		return usageError{err}
	}
	defer folder.Close()

	var done export.Summary
	err = c.deliver(ctx, p, func(out io.Writer) (err error) {
		if file, ok := out.(*os.File); ok && console.IsTerminal(file) {
			if format == export.Parquet {
				return usageError{errors.New("a terminal cannot show Parquet: give -o FILE, or redirect standard output")}
			}
			out = console.Escaping(out)
		}
		done, err = export.Write(ctx, out, folder, format, filter)
		return err
	})
	switch {
	case errors.Is(err, syscall.EPIPE):
		return nil // the reader has all that it wants
	case err != nil:
		return err
	}
	c.tell(p.console, done, folder.Status)
	return nil
}

// deliver calls write with the file or the stream that the results go to.
func (c *resultsCommand) deliver(ctx context.Context, p *program, write func(io.Writer) error) error {
	stream := func() error { return write(p.stdout) }
	if c.Output != "" && c.Output != "-" {
		target, err := outfile.Find(c.Output, c.Dir)
		if err != nil {
			return usageError{fmt.Errorf("-o: %w", err)}
		}
		if !target.Is(p.stdout) {
			if stream = func() error { return target.Write(write) }; !target.IsStream() {
				return stream() // which cleans up after an interrupt
			}
		}
	}
	_, err := unlessInterrupted(ctx, func() (struct{}, error) { return struct{}{}, stream() })
	return err
}

func (c *resultsCommand) tell(out *console.Console, done export.Summary, status results.Status) {
	if c.Output != "" && c.Output != "-" {
		out.Printf("Results written to %s: %d.", c.Output, done.Rows)
	}
	if status.Unfinished() {
		out.Printf("The run in %s has not finished, so these are its results so far.", c.Dir)
	}
	if done.Rest {
		out.Printf("Some values of meta could not have a column of their own. They are in the column meta, as JSON.")
	}
	if bad := done.Unreadable; bad.Lines > 0 {
		out.Printf("Warning: lines of %s that could not be read, and were left out: %d, starting at line %d.", results.File, bad.Lines, bad.First)
	}
}
