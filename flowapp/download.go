package flowapp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/flowapp/internal/progress"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

// downloadGraph is what a download on this machine adds to the application.
func downloadGraph(job **embedded) fx.Option {
	return fx.Options(
		embeddedModule(), progressModule(), collectorModule(),
		fx.Populate(job), fx.Invoke(func(*progress.Display, *collector) {}),
	)
}

// download runs the inputs through the embedded runtime, and prints the summary. check may be nil.
func (p *program) download(ctx context.Context, s settings.Settings, inputs []lists.Input, check folderCheck) error {
	var (
		job     *embedded
		summary *progress.Summary
	)
	began := time.Now()
	err := p.runApp(ctx, s, downloadGraph(&job), func() error {
		if check != nil {
			if err := check(ctx, job.runtime); err != nil {
				return err
			}
		}
		err := job.runtime.Run(ctx, inputs)
		summary = &progress.Summary{
			Progress: job.runtime.Progress(), Elapsed: time.Since(began), Finished: err == nil, Settings: s, Program: cmp.Or(p.name, "urlflow"),
		}
		return err
	})
	if summary == nil {
		return err
	}
	summary.Tell(p.console)
	var failed int64
	for outcome, count := range summary.Outcomes {
		if results.Failed(outcome) {
			failed += count
		}
	}
	if err == nil && s.Fail && failed > 0 {
		return failedURLs{failed, summary.Done(), s.Out}
	}
	return err
}

// failedURLs is what --fail makes of a finished run with failures.
type failedURLs struct {
	failed, all int64
	dir         string
}

func (f failedURLs) Error() string {
	return fmt.Sprintf("%d of %d URLs failed: see \"urlflow report %s\"", f.failed, f.all, f.dir)
}
