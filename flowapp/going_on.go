package flowapp

import (
	"context"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

// folderCheck judges a run's settings by the rows of its open folder, before anything changes there.
type folderCheck func(context.Context, *local.Runtime) error

// goOn is for a run without input. It puts the settings of the folder's last run under those
// that were given, and says so.
func (p *program) goOn(given settings.Settings) (settings.Settings, folderCheck, error) {
	if !local.Exists(given.Out) {
		return given, nil, fmt.Errorf("give a URL, a list, or - for standard input: %s holds no run to finish", given.Out)
	}
	stored, err := local.LastSettings(given.Out)
	if err != nil {
		return given, nil, fmt.Errorf("cannot read the last run's settings: %w", err)
	}
	s, kept, err := given.Over(stored)
	switch {
	case err != nil:
		return s, nil, fmt.Errorf("cannot go on in %s: %w", given.Out, err)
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
	// There is no list in which a misspelt column would be missed.
	return s, func(ctx context.Context, folder *local.Runtime) error {
		for _, needed := range s.NewColumns(stored) {
			if lacks, err := folder.LacksColumn(ctx, needed.Column); err != nil {
				return err
			} else if lacks {
				return usageError{fmt.Errorf("%s %q: a sample of the rows in %s has no such column", needed.Flag, needed.Column, s.Out)}
			}
		}
		return nil
	}, nil
}

// startAfresh is for a run with input, whose own settings hold for the rows of earlier runs too.
func (p *program) startAfresh(s settings.Settings) (folderCheck, error) {
	stored, _ := local.LastSettings(s.Out) // this run does not depend on them, and replaces them
	dropped, err := s.Drops(stored)
	if err != nil || len(dropped.Flags) == 0 {
		return nil, err
	}
	return func(ctx context.Context, folder *local.Runtime) error {
		if affected, err := folder.HasEarlierRows(ctx); err != nil || !affected {
			return err
		}
		flags := strings.Join(dropped.Flags, " ")
		if len(dropped.Checks) > 0 {
			return usageError{fmt.Errorf("a run with input has only its own settings, so earlier rows in %s would be fetched unchecked, without %s: "+
				"give them again, or first fetch those rows with no input, or add --forget %s", s.Out, flags, strings.Join(dropped.Checks, ","))}
		}
		p.console.Logger().Warn("a run with input has only its own settings, so earlier rows are fetched without some of the last run's; "+
			"to keep those, stop this run and give them again", "dropped", flags)
		return nil
	}, nil
}
