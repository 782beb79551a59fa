package flowapp

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"

	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/internal/companion"
)

const description = `Download lists of URLs politely, with one result for each, even across crashes.

Examples:

	urlflow demo
	urlflow fetch urls.txt --out pages
	urlflow fetch --help`

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Fetch   fetchCommand   `cmd:"" place:"fetch" help:"Download URLs and lists of URLs. The same command again resumes."`
	Report  reportCommand  `cmd:"" help:"Sum up an output folder, also during a run."`
	Results resultsCommand `cmd:"" help:"Write the results of an output folder as JSON Lines, CSV, Parquet or URLs."`
	Demo    demoCommand    `cmd:"" help:"Download a few sample sites served on loopback. Needs no network."`
	Flow    struct {
		Spec    flowSpecCommand    `cmd:"" place:"spec" help:"Write the config of a pipeline."`
		Rows    flowRowsCommand    `cmd:"" help:"Turn URL lists into rows for the input queue."`
		Launch  flowLaunchCommand  `cmd:"" help:"Start a pipeline on a cluster."`
		Collect flowCollectCommand `cmd:"" help:"Turn rows of the output queue into an output folder."`
	} `cmd:"" help:"Run on a YTsaurus cluster, as a Flow companion."`
	Companion companionCommand `cmd:"" place:"companion" hidden:"" help:"Serve a Flow worker. It is the default when a worker starts urlflow."`
}

// dispatch parses the arguments and runs their command.
func (p *program) dispatch(ctx context.Context, args []string) error {
	answered := false // by --help or --version
	parser, err := kong.New(&commands{},
		kong.Name("urlflow"),
		kong.Description(description),
		kong.Writers(p.stdout, p.console),
		kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": "urlflow " + settings.Version()},
		settings.Vars(),
		settings.Tailor(),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(p),
	)
	if err != nil {
		return err
	}
	if port, err := companion.Port(os.LookupEnv); port != 0 || err != nil {
		args = settings.UnderWorker(args)
	}
	if len(args) == 0 {
		return usageError{errors.New(`give a command: try "urlflow demo", "urlflow fetch urls.txt" or "urlflow --help"`)}
	}
	if args[0] == "help" {
		args = append([]string{"--help"}, args[1:]...)
	}
	if len(args) > 1 && args[0] == "flow" && args[1] == "launch" {
		args = withTwoDashes(args)
	}
	command, err := parser.Parse(args)
	switch {
	case answered:
		return nil
	case err != nil:
		return usageError{fmt.Errorf("%w (see --help)", err)}
	}
	return command.Run()
}

// unlessInterrupted does not wait for work once ctx has ended, since a read of
// standard input cannot be interrupted.
func unlessInterrupted[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
