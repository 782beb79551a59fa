package flowapp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/kballard/go-shellquote"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/flowapp/internal/arguments"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

type fetchCommand struct {
	Inputs   []string          `arg:"" optional:"" name:"url|list|-" help:"A URL, a list (text, CSV, TSV, JSON Lines or Parquet; gzip or zstd too), a folder of lists, or - for standard input."`
	Settings settings.Settings `embed:""`
}

// Help is the long part of the command's help.
func (*fetchCommand) Help() string {
	return `Each URL gets one line in results.jsonl in the output folder. A URL without a scheme is taken as https. With no input, fetch finishes what the folder holds, with the settings of its last run.

Examples:

	urlflow fetch https://example.com/a.pdf example.org
	urlflow fetch urls.txt --out pages --rate 5
	grep '[.]jpg$' urls.txt | urlflow fetch - --max-body 8MiB
	urlflow fetch images.parquet --store tar --accept 'image/*' --caption-column caption
	urlflow fetch files.csv --base-url https://example.com/set --name-column path --checksum-column sha256
	urlflow fetch --retry-failed --out pages
	urlflow fetch --redo too_large --max-body 0 --out pages
	urlflow fetch http://127.0.0.1:8000/ --allow-net 127.0.0.1

Exit status: 0 every URL has a result, whatever its outcome; 1 the run could not finish; 2 wrong usage or unreadable input; 3 with --fail, some URL failed; 130 interrupted.`
}

// Run checks all that it can before the output folder is made.
func (c *fetchCommand) Run(ctx context.Context, p *program, line *kong.Context) error {
	s, err := p.resolve(settings.Fetch, line, c.Settings)
	if err != nil {
		return err
	}
	if err := settings.CheckOut(s.Out); err != nil {
		return usageError{err}
	}
	if len(c.Inputs) == 0 {
		if s, err = p.goOn(s); err != nil {
			return usageError{err}
		}
	}
	if !s.Chosen("fetcher") && (s.Exec != "" || len(s.Replay) > 0) {
		return usageError{errors.New("--exec needs --fetcher exec, and --replay needs --fetcher replay")}
	}
	if slices.Contains(c.Inputs, "-") && console.IsTerminal(p.stdin) {
		p.console.Printf("Type or paste URLs, one a line, and end with Ctrl-D.")
		p.console.DropStatus() // it would erase what is being typed
	}
	inputs, err := arguments.Inputs(c.Inputs, p.stdin, s.ListOptions())
	if err != nil {
		return usageError{err}
	}
	arguments.Warn(inputs, p.console.Logger())
	err = p.download(ctx, s, inputs)
	if interrupted(ctx, err) {
		if errors.Is(err, local.ErrCutShort) {
			p.console.Fail(local.ErrCutShort)
		}
		but := ""
		if redo := s.RowsToRedo(); redo.Any() {
			but = ", unless " + redo.String() + " picks it"
		}
		p.console.Printf("Interrupted. Run the same command again to resume: no URL that has its result is fetched again%s.", but)
	}
	return err
}

// goOn puts the settings of the folder's last run under those that were given, and says so.
func (p *program) goOn(given settings.Settings) (settings.Settings, error) {
	if !local.Exists(given.Out) {
		return given, fmt.Errorf("give a URL, a list, or - for standard input: %s holds no run to finish", given.Out)
	}
	stored, err := local.LastSettings(given.Out)
	if err != nil {
		return given, fmt.Errorf("cannot read the last run's settings: %w", err)
	}
	s, kept, err := given.Over(stored)
	switch {
	case err != nil:
		return s, fmt.Errorf("cannot go on in %s: %w", given.Out, err)
	case stored == nil:
		p.console.Printf("%s has no stored settings, so only those given now apply.", s.Out)
	case len(kept) == 0 && len(s.Forget) > 0:
		p.console.Printf("Going on with the defaults, but for any settings given now.")
	case len(kept) == 0:
		p.console.Printf("Going on with the last run's settings: the defaults, but for any given now.")
	default:
		p.console.Printf("Going on with the last run's settings: %s", shellquote.Join(kept...))
	}
	if !s.Chosen("store") {
		s.Store = "" // finishing a folder needs no reminder of its store
	}
	return s, nil
}
