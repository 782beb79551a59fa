package flowapp

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/flowapp/internal/console"
)

// expect runs the program, and checks its exit status and what it printed.
func expect(ctx context.Context, t *testing.T, args []string, status int, texts ...string) {
	t.Helper()
	var out bytes.Buffer
	p := &program{stdin: strings.NewReader("a.test/1\nftp://a.test/\n"), stdout: &out, console: console.New(&out)}
	if got := p.run(ctx, args); got != status {
		t.Errorf("%q: status %d, want %d:\n%s", args, got, status, &out)
	}
	for _, text := range texts {
		if !strings.Contains(out.String(), text) {
			t.Errorf("%q: no %q in:\n%s", args, text, &out)
		}
	}
}

func TestWrongUsageIsNamedAndMakesNoFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, named := range map[string]string{
		"":                                       "give a command",
		"fech":                                   "fech",
		"fetch":                                  "no run to finish",
		"fetch urls.txt":                         "urls.txt",
		"fetch \x1b[2J.txt":                      `\x1b[2J.txt`,
		"fetch links.md":                         "no such file",
		"fetch - --out /dev/null":                "--out",
		"fetch .":                                "folder",
		"fetch - --fast":                         "--fast",
		"fetch - --rate=-1":                      `--rate "-1"`,
		"fetch - --rate NaN":                     `--rate "NaN"`,
		"fetch - --concurrency 0":                `--concurrency "0"`,
		"fetch - --timeout 5":                    "--timeout",
		"fetch - --max-body 8miles":              `--max-body: "8miles"`,
		"fetch - --allow-net lan":                `--allow-net: "lan"`,
		"fetch - --fetcher exec":                 "--exec",
		"fetch - --fetcher replay --replay gone": "gone",
		"fetch - --fetcher-option a=b":           `--fetcher-option "a"`,
		"fetch - --replay archive":               "--fetcher replay",
		"fetch - --redo too_big":                 "too_large, truncated",
		"fetch - --redo=":                        "such as 403",
		"fetch - --redo 40":                      "such as 403",
		"fetch - --redo 6xx":                     "such as 4xx",
		"fetch - --redo OK":                      "never replaced",
		"fetch - --redo 2xx --store tar":         "never replaced",
		"fetch - --store zip":                    "files, warc, tar, none",
		"fetch - --fetcher curl":                 "describe, exec, http, replay",
	} {
		expect(t.Context(), t, strings.Fields(args), exitUsage, named)
	}
	if made, err := os.ReadDir("."); err != nil || len(made) > 0 {
		t.Errorf("made %v, error %v", made, err)
	}
}

func TestAURLIsNoOutputFolder(t *testing.T) {
	config := filepath.Join(t.TempDir(), "settings.toml")
	if err := os.WriteFile(config, []byte(`out = "gs://bucket/x"`), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for _, command := range []string{"fetch -", "fetch", "flow collect", "demo"} {
		for _, url := range []string{"s3://bucket/x", " s3://bucket/x", "S3A://bucket", "s3:/bucket", "file:///x", "git+ssh://a.test"} {
			expect(t.Context(), t, append(strings.Fields(command), "--out", url), exitUsage, url, "is a URL")
		}
	}
	expect(t.Context(), t, []string{"fetch", "-", "--config", config}, exitUsage, "is a URL")
	t.Setenv("URLFLOW_OUT", "s3://key:secret@bucket/x")
	expect(t.Context(), t, []string{"fetch", "-"}, exitUsage, `"s3://…@bucket/x"`)
	if made, err := os.ReadDir("."); err != nil || len(made) > 0 {
		t.Errorf("made %v, error %v", made, err)
	}
}

func TestHelpAndVersion(t *testing.T) {
	expect(t.Context(), t, []string{"--help"}, exitOK, "Examples:")
	expect(t.Context(), t, []string{"help", "fetch"}, exitOK, "Examples:", "--rate", "1GiB")
	expect(t.Context(), t, []string{"--version"}, exitOK, "urlflow ")
}

func TestASecondRunHasNothingNew(t *testing.T) {
	args := []string{"fetch", "-", "--fetcher", "describe", "--out", t.TempDir()}
	expect(t.Context(), t, args, exitOK, "Finished 2 URLs", "invalid_url", "results.jsonl")
	expect(t.Context(), t, args, exitOK, "Nothing new", "another --out")
}

func TestAForgottenFetcherIsRefused(t *testing.T) {
	args := []string{"fetch", "-", "--out", t.TempDir()}
	expect(t.Context(), t, append(args, "--fetcher", "describe"), exitOK)
	expect(t.Context(), t, args, exitUsage, "last run with --fetcher describe")
	t.Setenv("URLFLOW_FETCHER", "http")
	expect(t.Context(), t, args, exitOK, "Nothing new")
}

func TestLoopbackIsBlockedUntilAllowed(t *testing.T) {
	origin := httptest.NewServer(http.NotFoundHandler())
	defer origin.Close()
	expect(t.Context(), t, []string{"fetch", origin.URL, "--out", t.TempDir()}, exitOK, "blocked_address", "--allow-private")
	expect(t.Context(), t, []string{"fetch", origin.URL, "--out", t.TempDir(), "--allow-net", "127.0.0.1"}, exitOK, "http_error")
}

func TestAnInterruptedRunResumes(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	origin := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if ctx.Err() == nil {
			interrupt()
			<-r.Context().Done()
		}
	}))
	defer origin.Close()
	args := []string{"fetch", origin.URL, "--allow-private", "--out", t.TempDir()}
	expect(ctx, t, args, exitInterrupted, "same command again")
	expect(t.Context(), t, args, exitOK, "Finished 1 URL ")
}

func TestOptionsJoinTheApplication(t *testing.T) {
	stopped := false
	p := &program{stdin: strings.NewReader(""), console: console.New(new(bytes.Buffer)), options: []fx.Option{
		fx.Invoke(func(l fx.Lifecycle) { l.Append(fx.StopHook(func() { stopped = true })) }),
	}}
	if status := p.run(t.Context(), []string{"fetch", "-", "--out", t.TempDir()}); status != exitOK || !stopped {
		t.Errorf("status %d, stop hook ran: %v", status, stopped)
	}
}

func TestDemoRunsTwice(t *testing.T) {
	dir := t.TempDir()
	args := []string{"demo", "--out", dir}
	expect(t.Context(), t, args, exitOK, "Finished 11 URLs", " 9\n", "robots_denied", filepath.Join(dir, "results.jsonl"))
	expect(t.Context(), t, args, exitOK, "Finished 11 URLs", " 9\n", "robots_denied", filepath.Join(dir, "urlflow-demo-"))
}
