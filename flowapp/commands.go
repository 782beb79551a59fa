package flowapp

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

const description = `Download lists of URLs politely, with one result for each, even across crashes.

Examples:

	urlflow demo
	urlflow fetch urls.txt --out pages
	urlflow fetch --help`

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Fetch fetchCommand `cmd:"" help:"Download URLs and lists of URLs. The same command again resumes."`
	Demo  demoCommand  `cmd:"" help:"Download a few sample sites served on loopback. Needs no network."`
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
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(p),
	)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return usageError{errors.New(`give a command: try "urlflow demo", "urlflow fetch urls.txt" or "urlflow --help"`)}
	}
	if args[0] == "help" {
		args = append([]string{"--help"}, args[1:]...)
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
