//go:build unix

package local

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/internal/fake"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

// redirected ends each URL as its last element says, after one redirect to the URL itself.
func redirected(ctx context.Context, req core.Request, body core.Sink) (result core.Result, err error) {
	time.Sleep(150 * time.Millisecond)
	switch path.Base(req.URL) {
	case "ok":
		result, err = fake.Echo(ctx, req, body)
	case "same":
		result = core.Result{Outcome: core.NotModified, Status: 304}
	case "gone":
		result = core.Result{Outcome: core.HTTPError, Status: 410}
		_, err = io.WriteString(req.ErrorBody, "gone")
	default:
		result.Outcome = core.Timeout
	}
	result.Exchange = &core.Exchange{URL: req.URL, Status: result.Status}
	result.Redirect = &core.Redirect{Exchange: core.Exchange{URL: req.URL, Status: 302}}
	return result, err
}

func TestAPowerLossLeavesEachRowsRecordsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var urls []string
		want := map[string]string{}
		for i := range 2 {
			for name, last := range map[string]string{
				"ok": "response request ", "same": "revisit request ", "gone": "response request metadata ", "silent": "metadata ",
			} {
				url := fmt.Sprintf("http://h.test/%d/%s", i, name)
				urls, want[url] = append(urls, url), "response request "+last
			}
		}
		config := testConfig("out", redirected)
		config.Store, config.ShardSize = store.WARC, 9<<10
		config.Lanes.Earlier = func(string) (*results.Earlier, error) { return &results.Earlier{Size: 1}, nil }
		t.Chdir(t.TempDir())
		failing := newFailingDisk(t)
		runOn(t, config, failing.disk, urls)
		check(t, failing.sync())

		for _, b := range failing.blackouts {
			runOn(t, config, b.restore(t), urls)
			if got := recordTypes(t); !reflect.DeepEqual(got, want) || len(readResults(t, "out")) != len(urls) {
				t.Fatalf("after a power loss there are %d results, and the records %q", len(readResults(t, "out")), got)
			}
		}
		if len(failing.blackouts) < 10 {
			t.Errorf("only %d moments were tried", len(failing.blackouts))
		}
	})
}

// recordTypes lists those of each target in "out".
func recordTypes(t *testing.T) map[string]string {
	t.Helper()
	types, record := map[string]string{}, regexp.MustCompile(`WARC-Type: (\w+)\r\n(?:.+\r\n)*?WARC-Target-URI: (\S+)`)
	shards, _ := filepath.Glob("out/warc/*")
	for _, shard := range shards {
		members, err := gzip.NewReader(bytes.NewReader(readFile(t, shard)))
		check(t, err)
		text, err := io.ReadAll(members)
		check(t, err)
		for _, found := range record.FindAllStringSubmatch(string(text), -1) {
			types[found[2]] += found[1] + " "
		}
	}
	return types
}
