package flowapp

import (
	"context"
	"fmt"

	"github.com/urlflow/urlflow/adapters/flow"
	"github.com/urlflow/urlflow/adapters/flow/inputrows"
	"github.com/urlflow/urlflow/adapters/flow/pipeline"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/flowapp/internal/arguments"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/internal/flowrow"
)

type flowRowsCommand struct {
	Inputs         []string      `arg:"" name:"url|list|-" help:"A URL, a list, a folder of lists, or - for standard input."`
	Format         string        `placeholder:"NAME" help:"The lists' format: ${formats} (default: found out)."`
	URLColumn      string        `name:"url-column" placeholder:"NAME" help:"The column with the URLs (default: found out)."`
	Encoding       string        `placeholder:"NAME" help:"The lists' text encoding, such as windows-1251 (default: found out)."`
	BaseURL        string        `name:"base-url" placeholder:"URL" help:"Resolve rows that are relative paths against this URL."`
	Carry          []string      `placeholder:"NAME:TYPE" help:"Columns of the lists to write too, as given to flow spec."`
	ChecksumColumn string        `placeholder:"NAME" help:"The column of checksums to write too, as given to flow spec."`
	MaxBacklog     settings.Size `placeholder:"SIZE" help:"Warn of hosts with more URLs than this, for a pipeline whose backlogs have a limit."`
}

// Help is the long part of the command's help.
func (*flowRowsCommand) Help() string {
	return `Examples:

	urlflow flow rows urls.txt |
	  yt insert-rows //home/urlflow/urls --format '<encode_utf8=%false>json'
	urlflow flow rows photos.csv --carry id:int64,caption:string > rows.jsonl`
}

// Run writes JSON Lines to standard output.
func (c *flowRowsCommand) Run(ctx context.Context, p *program) error {
	carried, err := flow.ParseCarry(c.Carry)
	if err != nil {
		return usageError{fmt.Errorf("--carry %w", err)}
	}
	checksums, err := flow.ChecksumColumn(c.ChecksumColumn, carried)
	if err != nil {
		return usageError{err}
	}
	carried = append(carried, checksums...)
	reading := settings.Settings{Format: c.Format, URLColumn: c.URLColumn, Encoding: c.Encoding, BaseURL: c.BaseURL, ChecksumColumn: c.ChecksumColumn}
	inputs, err := arguments.Inputs(c.Inputs, p.stdin, reading.ListOptions())
	if err != nil {
		return usageError{err}
	}
	var all []lists.Input
	for _, input := range inputs {
		if input.PassedOver != "" {
			p.console.Printf("Warning: in %s, these are not read as lists: %s.", input.Name, input.PassedOver)
		}
		all = append(all, input.Lists()...)
	}
	_, err = unlessInterrupted(ctx, func() (struct{}, error) { return struct{}{}, c.convert(p, all, carried) })
	return err
}

func (c *flowRowsCommand) convert(p *program, inputs []lists.Input, carried []flowrow.Column) error {
	if err := inputrows.Check(inputs, carried); err != nil {
		return err
	}
	config := inputrows.Config{Carried: carried, HostOf: httpfetch.Host, Warn: p.console.Printf}
	if c.MaxBacklog > 0 {
		backlogs := pipeline.NewBacklogs(int64(c.MaxBacklog))
		config.Count = func(host, url string, carriedBytes int) {
			if backlogs.Overflows(host, url, carriedBytes) {
				p.console.Printf("Warning: %s has more URLs than a backlog of %s holds. Insert them in parts, or the rest end as backlog_full.",
					host, c.MaxBacklog)
			}
		}
	}
	return inputrows.NewWriter(p.stdout, config).Write(inputs)
}
