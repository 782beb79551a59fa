package flowapp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kong"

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
	urlflow fetch urls.txt --out june --since may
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
	var check folderCheck
	if len(c.Inputs) == 0 {
		s, check, err = p.goOn(s)
	} else {
		check, err = p.startAfresh(s)
	}
	if err != nil {
		return usageError{err}
	}
	if err := s.CheckSince(); err != nil {
		if len(c.Inputs) == 0 {
			err = fmt.Errorf("%w; give --since where that folder is now, or store all that is left by adding --forget since", err)
		}
		return usageError{err}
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
	if len(inputs) > 0 && s.BaseMayBeSecret() {
		p.console.Logger().Warn("the credentials or query of --base-url become part of every URL, and so of the results, the state and the shards; pass a secret with --header instead")
	}
	err = p.download(ctx, s, inputs, check)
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
