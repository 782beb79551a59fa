package local

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/urlflow/urlflow/adapters/internal/fake"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/core"
)

func TestEveryRowGetsOneResultAndLeavesNoState(t *testing.T) {
	for name, urls := range map[string][]string{
		"more hosts than lanes":       someURLs(300, 2),
		"more URLs than a host reads": someURLs(2, 400),
	} {
		t.Run(name, func(t *testing.T) {
			config := testConfig(t.TempDir(), fake.Echo)
			progress := mustRun(t, config, append(urls, urls[:10]...)...)
			wantEchoed(t, config.Dir, urls)
			if run := progress.Run; int(run.Queued) != len(urls) || run.Known != 10 || run.Done != run.Queued {
				t.Errorf("totals = %+v", run)
			}

			db, err := pebble.Open(layout(config.Dir).database(), &pebble.Options{ReadOnly: true})
			check(t, err)
			keys, err := db.NewIter(nil)
			check(t, err)
			for keys.First(); keys.Valid(); keys.Next() {
				if kind := keys.Key()[0]; kind != 'c' && kind != 's' { // the ledger, and the rows seen
					t.Errorf("key %q is left", keys.Key())
				}
			}
			check(t, errors.Join(keys.Close(), db.Close()))
		})
	}
}

func TestResumeFetchesOnlyWhatHasNoResult(t *testing.T) {
	dir, urls := t.TempDir(), someURLs(5, 60)
	ctx, interrupt := context.WithCancel(t.Context())
	var calls atomic.Int64
	_, err := runOnce(ctx, t, testConfig(dir, func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
		if calls.Add(1) > 100 {
			interrupt()
			return fake.Hang(ctx, req, body)
		}
		return fake.Echo(ctx, req, body)
	}), listOf(urls...))
	done := readResults(t, dir)
	if !errors.Is(err, context.Canceled) || len(done) != 100 {
		t.Fatalf("interrupted run: %d results, error %v", len(done), err)
	}

	mustRun(t, testConfig(dir, func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
		if _, again := done[req.URL]; again {
			t.Errorf("%s was fetched again", req.URL)
		}
		return fake.Echo(ctx, req, body)
	}), urls...)
	wantEchoed(t, dir, urls)
}

func TestABadLineNamesItsPlace(t *testing.T) {
	config := testConfig(t.TempDir(), fake.Echo)
	mustRun(t, config, "# comment", "nonsense", "http://a.test/")
	line := readResults(t, config.Dir)["nonsense"]
	if line.Outcome != core.InvalidURL || line.Error != "the list, line 2: no URL" {
		t.Errorf("result = %+v", line)
	}
}

func TestAnInputThatBrokeIsRemembered(t *testing.T) {
	config := testConfig(t.TempDir(), fake.Echo)
	broken := io.MultiReader(strings.NewReader("http://a.test/1\n"), iotest.ErrReader(syscall.EIO))
	_, err := runOnce(t.Context(), t, config, []lists.Input{lists.Stream("the list", broken, lists.Options{})})
	if _, ok := errors.AsType[*lists.Error](err); !ok {
		t.Fatalf("error = %v, want a list error", err)
	}

	_, err = runOnce(t.Context(), t, config, nil)
	wantError(t, err, "never read to the end of the list")
	wantEchoed(t, config.Dir, []string{"http://a.test/1"})

	mustRun(t, config, "http://a.test/1")
	if _, err := runOnce(t.Context(), t, config, nil); err != nil {
		t.Errorf("after the input was read: %v", err)
	}
}

func TestAFaultOfTheMachineBlamesNoURL(t *testing.T) {
	dir := t.TempDir()
	_, err := runOnce(t.Context(), t, testConfig(dir, func(context.Context, core.Request, core.Sink) (core.Result, error) {
		return core.Result{}, syscall.EMFILE
	}), listOf("http://a.test/1"))
	if !errors.Is(err, syscall.EMFILE) || len(readResults(t, dir)) != 0 {
		t.Fatalf("error = %v, results = %v", err, readResults(t, dir))
	}
}

func TestAPauseSurvivesARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, urls, until := t.TempDir(), someURLs(1, 30), time.Now().Add(time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		_, err := runOnce(ctx, t, testConfig(dir, func(context.Context, core.Request, core.Sink) (core.Result, error) {
			return core.Result{Attempts: 1, Deferral: &core.Deferral{Host: "h0.test", Until: until}}, nil
		}), listOf(urls...))
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}

		mustRun(t, testConfig(dir, func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
			if !time.Now().Equal(until) {
				t.Errorf("%s was fetched %s from the end of the pause", req.URL, time.Since(until))
			}
			return fake.Echo(ctx, req, body)
		}), urls...)
		wantEchoed(t, dir, urls)
		if attempts := readResults(t, dir)[urls[0]].Attempts; attempts != 2 {
			t.Errorf("attempts = %d, want 2", attempts)
		}
	})
}

func TestEntriesHeldByARedirectLetTheOthersPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		urls, until := someURLs(1, 500), time.Now().Add(time.Minute)
		config := testConfig(t.TempDir(), func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
			redirected, paused := !strings.HasSuffix(req.URL, "9.txt"), time.Now().Before(until)
			if redirected && paused {
				return core.Result{Deferral: &core.Deferral{Host: "cdn.test", Until: until}}, nil
			}
			if !redirected && !paused {
				t.Errorf("%s waited for another host's pause", req.URL)
			}
			return fake.Echo(ctx, req, body)
		})
		mustRun(t, config, urls...)
		wantEchoed(t, config.Dir, urls)
	})
}

func TestABatchWaitsForItsFlushDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		config := testConfig(t.TempDir(), func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
			if waited := time.Since(start); waited != 5*time.Second {
				t.Errorf("fetched after %s", waited)
			}
			return fake.Echo(ctx, req, body)
		})
		config.Policy.FlushDelay = 5 * time.Second
		mustRun(t, config, someURLs(3, 3)...)
		wantEchoed(t, config.Dir, someURLs(3, 3))
	})
}

func TestAResumedRunUsesItsOwnFlushDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config, start := testConfig(t.TempDir(), fake.Echo), time.Now()
		config.Policy.FlushDelay, config.Policy.FlushMaxWait = time.Hour, time.Hour
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := runOnce(ctx, t, config, listOf("http://a.test/1")); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		mustRun(t, testConfig(config.Dir, fake.Echo), "http://a.test/1")
		if took := time.Since(start); took > 2*time.Second {
			t.Errorf("the stored delay was waited out: %s", took)
		}
	})
}

func TestLongBatchesLetOtherHostsHaveATurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const last = "http://z.test/"
		start, urls := time.Now(), append(someURLs(64, 40), last)
		config := testConfig(t.TempDir(), func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
			if waited := time.Since(start); req.URL == last && waited > 2*time.Minute {
				t.Errorf("the last host waited %s for a lane", waited)
			}
			time.Sleep(8 * time.Second)
			return fake.Echo(ctx, req, body)
		})
		config.Store, config.Lanes.Rate = "none", fake.Rate(0.1)
		if progress := mustRun(t, config, urls...); int(progress.Outcomes[core.OK]) != len(urls) {
			t.Errorf("outcomes = %v", progress.Outcomes)
		}
	})
}
