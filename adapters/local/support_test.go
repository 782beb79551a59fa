package local

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/fake"
	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

func testConfig(dir string, fetcher fake.Fetcher) Config {
	return Config{
		Dir: dir, Store: store.Files,
		Policy: core.Policy{FlushMaxWait: 15 * time.Second, FlushSize: 1000, MaxPause: time.Hour},
		Lanes:  lanes.Config{Fetcher: fetcher, Rate: fake.Rate(2), MinWindow: 4, MaxActive: 64},
		HostOf: func(raw string) (string, error) {
			u, err := url.Parse(raw)
			if err != nil || u.Host == "" {
				return "", errors.New("no URL")
			}
			return u.Host, nil
		},
	}
}

func someURLs(hosts, each int) (urls []string) {
	for i := range hosts * each {
		urls = append(urls, fmt.Sprintf("http://h%d.test/%d.txt", i%hosts, i))
	}
	return urls
}

func listOf(urls ...string) []lists.Input {
	return []lists.Input{lists.Stream("the list", strings.NewReader(strings.Join(urls, "\n")), lists.Options{})}
}

func runOnce(ctx context.Context, t *testing.T, config Config, inputs []lists.Input) (Progress, error) {
	t.Helper()
	r, err := Open(config)
	if err != nil {
		return Progress{}, err
	}
	err = r.Run(ctx, inputs)
	if err := r.Close(); err != nil {
		t.Errorf("Close: %v", err)
	}
	return r.Progress(), err
}

func mustRun(t *testing.T, config Config, urls ...string) Progress {
	t.Helper()
	progress, err := runOnce(t.Context(), t, config, listOf(urls...))
	if err != nil {
		t.Fatal(err)
	}
	return progress
}

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// readResults fails if a URL has two results.
func readResults(t *testing.T, dir string) map[string]results.Line {
	t.Helper()
	lines := map[string]results.Line{}
	for text := range bytes.Lines(readFile(t, dir, results.File)) {
		var line results.Line
		if err := json.Unmarshal(text, &line); err != nil {
			t.Fatalf("line %q: %v", text, err)
		}
		if _, twice := lines[line.URL]; twice {
			t.Fatalf("%s has two results", line.URL)
		}
		lines[line.URL] = line
	}
	return lines
}

// wantEchoed checks that exactly these URLs have results, each with its own text as its file.
func wantEchoed(t *testing.T, dir string, urls []string) {
	t.Helper()
	lines := readResults(t, dir)
	if len(lines) != len(urls) {
		t.Fatalf("%d results for %d URLs", len(lines), len(urls))
	}
	for _, u := range urls {
		if line := lines[u]; line.Outcome != core.OK || string(readFile(t, dir, line.Path)) != u {
			t.Fatalf("%s: wrong result or body: %+v", u, line)
		}
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("error = %v, want one with %q", err, text)
	}
}
