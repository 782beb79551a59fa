package progress

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

// Summary is how a run ended.
type Summary struct {
	local.Progress
	Elapsed time.Duration
	// Finished is set if every row has its result.
	Finished bool
	Settings settings.Settings
	// Program is the first word of a command.
	Program string
}

// Tell prints the summary in the console's style.
func (s Summary) Tell(out *console.Console) {
	fields := []any{
		"finished", s.Finished, "seconds", s.Elapsed.Seconds(), "bytes", s.Run.Bytes,
		"pending", s.Pending, "outcomes", s.Outcomes, "results", filepath.Join(s.Settings.Out, results.File),
	}
	if advice, command := s.advise(); advice != "" {
		fields = append(fields, "advice", advice, "command", command)
	}
	out.Tell(s.Lines(), "summary", fields...)
}

// TellRedone says what became of the rows that were to be queued again.
func TellRedone(out *console.Console, redo local.Redo, done local.Redone) {
	if done == (local.Redone{}) {
		out.Printf("No result matches %s, so no row is queued again.", redo)
	}
	if done.Queued > 0 {
		out.Printf("Queued %s again for %s.", plural(done.Queued, "row"), redo)
	}
	if done.Hostless > 0 {
		out.Printf("Not queued again, for want of a URL: %s. %s", plural(done.Hostless, "row"), mendList)
	}
}

// Lines says what this run did, what the folder now holds, and what to do about
// the commonest failure.
func (s Summary) Lines() []string {
	lines := []string{s.headline()}
	done, _ := tally(s.Progress)
	if done == 0 {
		return lines
	}
	if done > s.Run.Done {
		lines = append(lines, "In the folder, with earlier runs:")
	}
	for _, outcome := range s.commonestFirst() {
		lines = append(lines, fmt.Sprintf("  %-18s %9d", outcome, s.Outcomes[outcome]))
	}
	lines = append(lines, "Results: "+filepath.Join(s.Settings.Out, results.File))
	if s.Store != store.None && s.Outcomes[core.OK] > 0 && !s.Settings.HeadersOnly {
		lines = append(lines, "Bodies:  "+filepath.Join(s.Settings.Out, s.Store))
	}
	if advice, command := s.advise(); advice != "" {
		lines = append(lines, advice, "  "+command)
	}
	return lines
}

func (s Summary) commonestFirst() []core.Outcome {
	outcomes := slices.SortedFunc(maps.Keys(s.Outcomes), func(a, b core.Outcome) int {
		return cmp.Or(cmp.Compare(s.Outcomes[b], s.Outcomes[a]), cmp.Compare(a, b))
	})
	return slices.DeleteFunc(outcomes, func(o core.Outcome) bool { return s.Outcomes[o] == 0 })
}

func (s Summary) headline() string {
	did := fmt.Sprintf("%s in %s (%s)", plural(s.Run.Done, "URL"), s.Elapsed.Round(10*time.Millisecond), settings.Size(s.Run.Bytes))
	done, _ := tally(s.Progress)
	switch {
	case !s.Finished:
		return fmt.Sprintf("Stopped after %s, with %d still queued.", did, s.Pending)
	case s.Run.Retried > 0 && len(s.Settings.Redo) > 0:
		return fmt.Sprintf("Finished %s; %d of them had a result before.", did, s.Run.Retried)
	case s.Run.Retried > 0:
		return fmt.Sprintf("Finished %s; %d of them had failed before.", did, s.Run.Retried)
	case s.Run.Done > 0 && s.Run.Known > 0:
		return fmt.Sprintf("Finished %s; %d in the input had been seen before.", did, s.Run.Known)
	case s.Run.Done > 0:
		return "Finished " + did + "."
	case done == 0:
		return "Nothing to do: no URLs were given."
	default:
		return fmt.Sprintf("Nothing new: every URL already has its result in %s. To download them again, give another --out.", s.Settings.Out)
	}
}

// tally counts the folder's results, and those of them that are no success.
func tally(p local.Progress) (done, failed int64) {
	return p.Done(), p.Done() - p.Outcomes[core.OK] - p.Outcomes[core.NotModified]
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
