package local

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"strconv"
	"testing"

	"github.com/urlflow/urlflow/adapters/internal/fake"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

// failAsNamed ends a URL with the status or the outcome that is its last word.
func failAsNamed(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	word := path.Base(req.URL)
	if status, err := strconv.Atoi(word); err == nil {
		return core.Result{Outcome: core.HTTPError, Status: status, Attempts: req.Attempts + 1}, nil
	}
	if word == "ok" {
		return fake.Echo(ctx, req, body)
	}
	return core.Result{Outcome: core.Outcome(word), Attempts: req.Attempts + 1}, nil
}

func TestARedoPicksItsRowsAndNoOthers(t *testing.T) {
	urls := []string{"nowhere"}
	for _, word := range []string{"ok", "403", "a/403", "404", "503", "too_large", "timeout"} {
		urls = append(urls, "http://a.test/"+word)
	}
	config := testConfig(t.TempDir(), failAsNamed)
	config.Store, config.Lanes.Rate = store.None, nil
	first := mustRun(t, config, urls...)
	if got := first.Failures[Failure{Outcome: core.HTTPError, Status: 403}]; got != 2 {
		t.Fatalf("failures = %v", first.Failures)
	}

	for _, c := range []struct {
		redo Redo
		want Redone
	}{
		{Redo{Selectors: []Selector{"403"}}, Redone{Queued: 2}},
		{Redo{Selectors: []Selector{"4xx", "403"}}, Redone{Queued: 3}},
		{Redo{Selectors: []Selector{"http_error"}}, Redone{Queued: 4}},
		{Redo{Selectors: []Selector{"too_large"}, Transient: true}, Redone{Queued: 3}},
		{Redo{Selectors: []Selector{"ok", "invalid_url"}}, Redone{Queued: 1, Hostless: 1}},
		{Redo{Selectors: []Selector{"3xx", "401"}}, Redone{}},
	} {
		told := Redone{Queued: -1}
		config.Redo, config.OnRedo = c.redo, func(done Redone) { told = done }
		after := mustRun(t, config)
		if told != c.want || after.Run.Done != c.want.Queued {
			t.Errorf("%s: told %+v and fetched %d, want %+v", c.redo, told, after.Run.Done, c.want)
		}
		if !maps.Equal(after.Outcomes, first.Outcomes) || !maps.Equal(after.Failures, first.Failures) {
			t.Errorf("%s: the counts are now %v and %v", c.redo, after.Outcomes, after.Failures)
		}
		lines := readResults(t, config.Dir)
		if len(lines) != len(urls) || lines["http://a.test/403"].Attempts != 1 {
			t.Errorf("%s: results = %+v", c.redo, lines)
		}
	}
}

func TestAFolderThatHasNotCountedItsStatusesIsStillRedone(t *testing.T) {
	config := testConfig(t.TempDir(), failAsNamed)
	config.Lanes.Rate = nil
	counted := mustRun(t, config, "http://a.test/403", "http://a.test/404", "http://a.test/ok").Failures

	config.Redo = Redo{Selectors: []Selector{"403"}}
	r, err := Open(config)
	check(t, err)
	r.folder.ledger.Failures = nil // as an older release leaves it
	check(t, errors.Join(r.Run(t.Context(), nil), r.Close()))
	if after := r.Progress(); after.Run.Retried != 1 || !maps.Equal(after.Failures, counted) {
		t.Errorf("%d rows were redone, and the failures are %v", after.Run.Retried, after.Failures)
	}
}

func TestARefusedRunLeavesTheSettingsOfTheLast(t *testing.T) {
	config := testConfig(t.TempDir(), fake.Echo)
	check(t, os.CopyFS(config.Dir, os.DirFS("testdata/version1")))
	if kept, err := LastSettings(config.Dir); kept != nil || err != nil {
		t.Fatalf("a released folder has the settings %q: %v", kept, err)
	}
	config.Store, config.ShardSize, config.Settings, config.Lanes.Rate = store.Tar, 1, []byte("good"), nil
	mustRun(t, config)

	before := outputs(t, config.Dir)
	config.Settings, config.Redo = []byte("refused"), Redo{Selectors: []Selector{"404", "200"}}
	_, err := runOnce(t.Context(), t, config, nil)
	wantError(t, err, "--redo 200 picks rows whose bodies are stored")
	if kept, _ := LastSettings(config.Dir); string(kept) != "good" || !maps.Equal(before, outputs(t, config.Dir)) {
		t.Errorf("the folder has changed, and its settings are %q", kept)
	}
}
