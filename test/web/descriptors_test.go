//go:build unix

package web_test

import (
	"fmt"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// withFewFiles returns a user who may open only that many files.
func withFewFiles(t *testing.T, files int) *harness.User {
	t.Helper()
	user := harness.New(t)
	user.Wrapper = []string{"sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, files), "sh"}
	return user
}

// wantAllAtFirstAttempt also shows that no shortage was charged to a URL.
func wantAllAtFirstAttempt(t *testing.T, results map[string]harness.Result, farm *origin.Farm, proto string) {
	t.Helper()
	for url, r := range results {
		if r.Outcome != "ok" || r.Attempts != 1 || !r.Describes(origin.Body(url)) {
			t.Fatalf("got %+v, among %v", r, countOutcomes(results))
		}
	}
	log := farm.Requests().Pages()
	if len(log) != len(results) || log[0].Proto != proto {
		t.Errorf("%d requests over %s for %d URLs", len(log), log[0].Proto, len(results))
	}
}

// These keep both cores busy, so they run before the parallel tests.

func TestKeepAliveHostsFitInFewDescriptors(t *testing.T) {
	farm := origin.Start(t, 1, routes{})
	results := download(withFewFiles(t, 256), onManyNames(farm.URLs[0], 5000), "--dns", namesAt(t, firstHost).Addr)
	wantAllAtFirstAttempt(t, results, farm, "HTTP/1.1")
}

func TestHTTP2HostsFitInFewDescriptors(t *testing.T) {
	farm := origin.StartTLS(t, 1, routes{})
	results := download(withFewFiles(t, 256), onManyNames(farm.URLs[0], 600), "--dns", namesAt(t, firstHost).Addr, "--ca-file", farm.CAFile)
	wantAllAtFirstAttempt(t, results, farm, "HTTP/2.0")
}

func TestShortageOfDescriptorsIsNoResult(t *testing.T) {
	farm, names := origin.Start(t, 1, routes{}), namesAt(t, firstHost)
	urls, user := onManyNames(farm.URLs[0], 300), withFewFiles(t, 24)
	command := fetch("--dns", names.Addr, "--retries", "0", user.WriteList("urls.txt", urls))

	// It may cope or give up, but must then have left the URLs for a better run.
	if exit := user.Run(command...); exit.ExitCode() != 0 {
		exit.Expect(1, "too many open files")
	}
	user.Wrapper = nil
	user.Run(command...).Expect(0)

	user.Output("out").AllOK(urls, origin.Body)
	if asked := len(farm.Requests().Pages().CountByURL()); asked != len(urls) {
		t.Errorf("%d of %d URLs were requested", asked, len(urls))
	}
}
