package flowapp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/urlflow/urlflow/adapters/flow/pipeline"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/flowapp/internal/arguments"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

type flowRowsCommand struct {
	Inputs     []string      `arg:"" name:"url|list|-" help:"A URL, a list, or - for standard input."`
	Format     string        `placeholder:"NAME" help:"The lists' format: ${formats} (default: found out)."`
	URLColumn  string        `name:"url-column" placeholder:"NAME" help:"The column with the URLs (default: found out)."`
	Encoding   string        `placeholder:"NAME" help:"The lists' text encoding, such as windows-1251 (default: found out)."`
	MaxBacklog settings.Size `default:"${backlog}" placeholder:"SIZE" help:"The pipeline's max_backlog, to warn by (default ${default})."`
}

// Help is the long part of the command's help.
func (*flowRowsCommand) Help() string {
	return `Example:

	urlflow flow rows urls.txt |
	  yt insert-rows //home/urlflow/urls --format '<encode_utf8=%false>json'`
}

// queueRow is a row of the input queue. One that is no URL has no host, and gets
// its invalid_url result from the pipeline.
type queueRow struct {
	Host string `json:"host"`
	URL  string `json:"url"`
}

// Run writes JSON Lines to standard output.
func (c *flowRowsCommand) Run(ctx context.Context, p *program) error {
	inputs, err := arguments.Inputs(c.Inputs, p.stdin, lists.Options{Format: c.Format, URLColumn: c.URLColumn, Encoding: c.Encoding})
	if err != nil {
		return usageError{err}
	}
	// A read of standard input cannot be interrupted, so it is not waited for.
	done := make(chan error, 1)
	go func() { done <- c.convert(p, inputs) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *flowRowsCommand) convert(p *program, inputs []lists.Input) error {
	out := bufio.NewWriter(p.stdout)
	encoder, backlogs := results.NewEncoder(out), pipeline.NewBacklogs(int64(c.MaxBacklog))
	for _, input := range inputs {
		var writeErr error
		err := input.Each(func(row lists.Row) bool {
			if row.Problem != "" {
				// Its text is only the start of the row, and must not be fetched.
				p.console.Printf("%s, line %d is left out: %s.", input.Name, row.Line, row.Problem)
				return true
			}
			host, err := httpfetch.Host(row.URL)
			if err == nil && backlogs.Overflows(host, row.URL) {
				p.console.Printf("Warning: %s has more URLs than a backlog of %s holds. Insert them in parts, or the rest end as backlog_full.",
					host, c.MaxBacklog)
			}
			writeErr = encoder.Encode(queueRow{host, row.URL})
			return writeErr == nil
		})
		if err = cmp.Or(err, writeErr); err != nil {
			return errors.Join(err, out.Flush())
		}
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("cannot write the rows: %w", err)
	}
	return nil
}
