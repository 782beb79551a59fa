//go:build unix

package exec

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/fetchertest"
)

func config(command ...string) Config {
	return Config{
		Command: command, Timeout: time.Minute,
		Normalize: func(url string) (string, error) {
			if !strings.HasPrefix(url, "http://") {
				return "", errors.New("no URL")
			}
			return url, nil
		},
		Acquire: func(ctx context.Context, _ string) (func(), error) { return func() {}, ctx.Err() },
	}
}

func script(text string) Config { return config("sh", "-c", text, "sh") }

func fetch(ctx context.Context, t *testing.T, c Config, url string) (core.Result, string, error) {
	t.Helper()
	fetcher, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	body := spool.InMemory(1<<30).New(t.Context(), spool.Terms{})
	result, err := fetcher.ProcessURL(ctx, core.Request{URL: url, MaxBody: 1 << 20}, body)
	return result, string(body.Bytes()), err
}

func TestConformance(t *testing.T) {
	fetcher, err := New(script(`case $1 in *hang) sleep 60;; *fail) exit 1;; *) printf %s "$1";; esac`))
	if err == nil {
		err = fetchertest.Test(fetchertest.Subject{
			Fetcher: fetcher, Pages: map[string]string{"http://a/1": "http://a/1", "http://a/2": "http://a/2"},
			Failing: []string{"http://a/fail", "--help"}, Hanging: "http://a/hang",
		})
	}
	if err != nil {
		t.Error(err)
	}
}

func TestTheURLIsOneArgumentAndNoShellReadsIt(t *testing.T) {
	const url = "http://a/$(echo x); 'y' *"
	if _, body, _ := fetch(t.Context(), t, config("printf", "[%s]", placeholder, "last"), url); body != "["+url+"][last]" {
		t.Errorf("the program printed %q", body)
	}
	for _, command := range [][]string{{}, {"no-such-program"}, {"sh", "-c", "curl {}"}} {
		if _, err := New(config(command...)); err == nil {
			t.Errorf("%q was accepted", command)
		}
	}
}

func TestHowAProgramEndsReachesTheResult(t *testing.T) {
	for text, want := range map[string]string{
		`echo part; printf 'first\nprogress\rlast \033[2Jline\n\n' >&2; exit 22`: "bad_response: sh ended with exit status 22: last  [2Jline",
		`kill -9 $$`:                       "truncated: sh ended with signal: killed",
		`yes`:                              "too_large: the body is over the limit of 1048576 bytes",
		`head -c 3000000 /dev/zero >&2; :`: "ok: ",
	} {
		if result, _, err := fetch(t.Context(), t, script(text), "http://a/"); string(result.Outcome)+": "+result.Error != want {
			t.Errorf("%s: %+v, %v", text, result, err)
		}
	}
}

func TestAURLTooLongForAnArgumentIsItsOwnFailure(t *testing.T) {
	if result, _, err := fetch(t.Context(), t, config("true"), "http://a/"+strings.Repeat("%C3%A9", 30_000)); result.Outcome != core.InvalidURL {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestAHungProgramIsEndedWithItsChildren(t *testing.T) { wantChildEnded(t, "wait", core.Timeout) }
func TestAProgramLeavesNoChildBehind(t *testing.T)        { wantChildEnded(t, "exit 3", core.BadResponse) }

func wantChildEnded(t *testing.T, ending string, want core.Outcome) {
	// The child holds this pipe open for as long as it lives.
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	childEnded := make(chan struct{})
	go func() {
		if pipe, err := os.Open(path); err == nil {
			_, _ = io.Copy(io.Discard, pipe)
			_ = pipe.Close()
			close(childEnded)
		}
	}()

	c := script(`exec 3>"` + path + `"; sleep 300 >/dev/null 2>&1 & ` + ending)
	c.Timeout = 2 * time.Second
	if result, _, err := fetch(t.Context(), t, c, "http://a/"); result.Outcome != want {
		t.Errorf("%+v, %v", result, err)
	}
	select {
	case <-childEnded:
	case <-time.After(time.Minute):
		t.Error("the child lives on")
	}
}
