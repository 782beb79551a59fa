package flowapp

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/httpfetch"
)

// unruly misbehaves as the URL says, while it holds the host's only slot.
type unruly struct {
	env    FetcherEnv
	closed *int
}

func (u unruly) Close() error { *u.closed++; return nil }

func (u unruly) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	host, _ := httpfetch.Host(req.URL)
	release, err := u.env.Pacer.Acquire(ctx, host)
	if err != nil {
		return core.Result{}, err
	}
	defer release()
	switch {
	case strings.HasSuffix(req.URL, "panic"):
		panic("oops")
	case strings.HasSuffix(req.URL, "blank"):
		return core.Result{}, nil
	}
	_, err = io.WriteString(body, u.env.Options["greeting"])
	return core.Result{Outcome: core.OK}, err
}

func runWith(t *testing.T, args string, options ...fx.Option) (status int, said, results string) {
	var out bytes.Buffer
	dir := t.TempDir()
	p := &program{stdin: strings.NewReader("a.test/panic\na.test/blank\na.test/fine\n"), console: console.New(&out), options: options}
	status = p.run(t.Context(), append(strings.Fields("fetch - --rate 0 --host-concurrency 1 "+args), "--out", dir))
	lines, _ := os.ReadFile(filepath.Join(dir, "results.jsonl"))
	return status, out.String(), string(lines)
}

func TestAPanicCostsOneResult(t *testing.T) {
	closed := new(int)
	factory := ProvideFetcher(func(closed *int) FetcherFactory {
		return FetcherFactory{Name: "unruly", Options: map[string]string{"greeting": "hi"}, New: func(env FetcherEnv) (core.Fetcher, error) {
			return unruly{env, closed}, nil
		}}
	})
	status, said, results := runWith(t, "--fetcher unruly --fetcher-option greeting=a,b=c", factory, fx.Supply(closed))
	for _, part := range []string{"the fetcher panicked", "unknown outcome", `"outcome":"ok","size":5`} {
		if strings.Count(results, part) != 1 {
			t.Errorf("no %s in:\n%s", part, results)
		}
	}
	if status != exitOK || !strings.Contains(said, "oops") || *closed != 1 {
		t.Errorf("status %d, closed %d times:\n%s", status, *closed, said)
	}
}

func TestMistakesInAddingAFetcherAreNamed(t *testing.T) {
	wrapping := func(name, inner string) fx.Option {
		return ProvideFetcher(func() FetcherFactory {
			return FetcherFactory{Name: name, New: func(env FetcherEnv) (core.Fetcher, error) { return env.Build(inner) }}
		})
	}
	for want, option := range map[string]fx.Option{
		"wraps itself": wrapping("mine", "mine"), "describe, exec, http, mine, replay": wrapping("mine", "other"), "a name of its own": wrapping("http", "describe"),
	} {
		if status, said, _ := runWith(t, "--fetcher mine", option); status == exitOK || !strings.Contains(said, want) {
			t.Errorf("status %d, and no %q in: %s", status, want, said)
		}
	}
}
