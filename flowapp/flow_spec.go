package flowapp

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/urlflow/urlflow/adapters/flow"
	"github.com/urlflow/urlflow/adapters/flow/pipeline"
	"github.com/urlflow/urlflow/adapters/flow/resultrows"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

type flowSpecCommand struct {
	Pipeline      string   `required:"" placeholder:"//PATH" help:"The pipeline node."`
	InputQueue    string   `required:"" placeholder:"//PATH" help:"The queue of URLs."`
	Consumer      string   `required:"" placeholder:"//PATH" help:"The input queue's consumer."`
	OutputQueue   string   `required:"" placeholder:"//PATH" help:"The queue of results."`
	Carry         []string `placeholder:"NAME:TYPE" help:"Columns of your own that go from each URL's row to its result, such as id:int64,caption:string."`
	Columns       []string `placeholder:"NAME" help:"The result columns to declare (default: all but etag and last_modified)."`
	ExpectedHosts int      `default:"10000" placeholder:"N" help:"How many hosts have work at one time; with --workers, it sets the partition count (default ${default})."`
	Finite        bool     `help:"End the pipeline for good once the input queue is used up. Insert all rows before the launch."`
	Table         string   `placeholder:"NAME" help:"In place of the config, write the attributes with which to create a table: input, consumer or output."`
	Tablets       *int     `placeholder:"N" help:"With --table, the tablets of each queue (default: one for each worker)."`

	Cluster  clusterFlags      `embed:"" group:"Cluster"`
	Jobs     jobFlags          `embed:"" group:"Jobs"`
	Settings settings.Settings `embed:""`
}

// Help is the long part of the command's help.
func (*flowSpecCommand) Help() string {
	return `Example:

	urlflow flow spec --cluster yt.example.com --pipeline //home/urlflow/pipeline \
	  --input-queue //home/urlflow/urls --consumer //home/urlflow/consumer \
	  --output-queue //home/urlflow/results --rate 5 > pipeline.yson

The same flags with --table give what "yt create table --attributes" takes. Headers and a proxy that may hold credentials are left out of the config, and go in URLFLOW_HEADER and URLFLOW_PROXY at the launch.`
}

// Run writes the config, or a table's attributes, to standard output.
func (c *flowSpecCommand) Run(p *program, line *kong.Context) error {
	chosen, err := p.resolve(settings.Spec, line, c.Settings)
	if err != nil {
		return err
	}
	if err := p.checkFetcher(chosen); err != nil {
		return err
	}
	text, err := c.text(p, chosen)
	if err != nil {
		return usageError{err}
	}
	_, err = p.stdout.Write(text)
	return err
}

func (c *flowSpecCommand) text(p *program, chosen settings.Settings) ([]byte, error) {
	o, err := c.options(chosen)
	if err != nil {
		return nil, err
	}
	if c.Table != "" {
		text, err := pipeline.Table(o, c.Table)
		if err != nil {
			return nil, fmt.Errorf("--table %w", err)
		}
		return text, nil
	}
	if err := p.shipCAFile(&chosen, &o.Jobs); err != nil {
		return nil, err
	}
	defaults, err := settings.Defaults(settings.Spec)
	if err != nil {
		return nil, err
	}
	o.Settings = chosen.ForSpec(defaults, o.Jobs.SecretEnv)
	for _, variable := range o.Jobs.SecretEnv {
		p.console.Printf(`Others can read a spec, so this one holds only the name of %s. Set it for "urlflow flow launch"%s.`, variable, secretHint(variable))
	}
	if !resultrows.Suffices(o.Results) {
		p.console.Printf(`Warning: "urlflow flow collect" cannot read these --columns. It needs url, and one of outcome, data and sha256.`)
	}
	if c.Finite {
		p.console.Printf("Insert all rows before the launch: a finite pipeline ends for good once it finds its queue empty.")
	}
	return pipeline.Spec(o)
}

// secretHint says what a variable must hold.
func secretHint(variable string) string {
	switch variable {
	case "URLFLOW_HEADER":
		return `, with all your headers, one "Name: value" a line`
	case "URLFLOW_PROXY":
		return ", with the proxy's whole URL"
	}
	return ""
}

func (c *flowSpecCommand) options(chosen settings.Settings) (o pipeline.Options, err error) {
	o = pipeline.Options{
		Path: c.Pipeline, InputQueue: c.InputQueue, Consumer: c.Consumer, OutputQueue: c.OutputQueue,
		Finite: c.Finite, ExpectedHosts: c.ExpectedHosts, Tablets: min(c.Jobs.Workers, pipeline.MaxTablets),
		MaxBacklog: maxBacklog(chosen),
	}
	if c.Tablets != nil {
		o.Tablets = *c.Tablets
	}
	if err := c.check(); err != nil {
		return o, err
	}
	if o.Results, err = flow.ResultSchema(c.Columns...); err != nil {
		return o, fmt.Errorf("--columns: %w", err)
	}
	if o.Carried, err = flow.ParseCarry(c.Carry); err != nil {
		return o, fmt.Errorf("--carry %w", err)
	}
	if o.InputOnly, err = flow.ChecksumColumn(chosen.ChecksumColumn, o.Carried); err != nil {
		return o, err
	}
	if err := c.Cluster.describe(&o); err != nil {
		return o, err
	}
	o.Jobs, err = c.Jobs.jobs(chosen)
	return o, err
}

// maxBacklog is zero, for a spec with pages, unless the user asked for a bound.
func maxBacklog(s settings.Settings) int64 {
	if !s.Chosen("max-backlog") {
		return 0
	}
	return int64(s.MaxBacklog)
}

func (c *flowSpecCommand) check() error {
	for _, flag := range [][2]string{
		{"pipeline", c.Pipeline}, {"input-queue", c.InputQueue}, {"consumer", c.Consumer}, {"output-queue", c.OutputQueue},
	} {
		if !strings.HasPrefix(flag[1], "//") {
			return fmt.Errorf("--%s %q: must be a path that starts with //", flag[0], flag[1])
		}
	}
	switch {
	case c.ExpectedHosts < 1 || c.ExpectedHosts > pipeline.MaxHosts:
		return fmt.Errorf("--expected-hosts %d: must be from 1 to %d", c.ExpectedHosts, pipeline.MaxHosts)
	case c.Tablets != nil && (*c.Tablets < 1 || *c.Tablets > pipeline.MaxTablets):
		return fmt.Errorf("--tablets %d: must be from 1 to %d", *c.Tablets, pipeline.MaxTablets)
	}
	return nil
}
