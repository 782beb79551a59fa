package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestListIsDownloadedOnce(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 20, origin.Pages(0)), harness.New(t)
	urls, out := farm.List(100), user.Output("out")
	command := fetch(user.WriteList("urls.txt", urls))

	exit := user.Run(command...).Expect(0, "2000 URLs", filepath.Join("out", "results.jsonl"))
	if exit.Stdout != "" || strings.ContainsAny(exit.Stderr, "\r\x1b") {
		t.Errorf("want plain lines on standard error alone, got %q and %q", exit.Stdout, exit.Stderr)
	}
	results := out.AllOK(urls, origin.Body)
	out.CheckFiles()
	log := farm.Requests()
	if got := len(log.Pages()); got != len(urls) {
		t.Errorf("%d requests for %d URLs", got, len(urls))
	}
	for _, request := range log.Pages() {
		r := results[request.URL]
		if r.Host != request.Host || r.Status != 200 || r.ContentType != "text/plain" || r.Attempts != 1 || r.FetchedAt.IsZero() {
			t.Fatalf("result %+v for request %+v", r, request)
		}
	}

	before := out.Read("results.jsonl")
	user.Run(command...).Expect(0, "Nothing new", "another --out")
	if again := farm.Requests()[len(log):]; len(again) > 0 {
		t.Errorf("the second run made %d requests, first for %s", len(again), again[0].URL)
	}
	if out.Read("results.jsonl") != before {
		t.Error("the second run changed the results")
	}
}

func TestArgumentsListsAndStandardInputCombine(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	urls := farm.List(4)
	first := user.WriteFile("first.txt", "# a comment\n\n"+urls[1]+"\r\n"+urls[0]+"\n"+urls[1])

	p := user.Start("fetch", "--allow-private", "--rate", "0", urls[0], first, "-", user.WriteList("second.txt", urls[2:3]))
	p.Send(urls[3])
	p.CloseStdin()
	p.Wait().Expect(0)

	user.Output("urlflow-out").AllOK(urls, origin.Body)
	if got := len(farm.Requests().Pages()); got != len(urls) {
		t.Errorf("%d requests for %d different URLs", got, len(urls))
	}
}

func TestStandardInputIsFetchedAsItArrives(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 2, origin.Pages(0)), harness.New(t)
	urls, out := farm.List(2), user.Output("out")

	p := user.Start(fetch("-")...)
	for i, url := range urls {
		p.Send(url + "\n")
		p.Await("the result of "+url, func() bool { return out.Count() == i+1 })
	}
	p.CloseStdin()
	p.Wait().Expect(0)
	out.AllOK(urls, origin.Body)
}

// The times count from before the start, so a slow machine cannot fail this.
func TestDefaultsArePolite(t *testing.T) {
	t.Parallel()
	const interval = 500 * time.Millisecond
	farm, user := origin.Start(t, 2, origin.Pages(0)), harness.New(t)
	urls, began := farm.List(4), time.Now()

	user.Run("fetch", "--allow-private", user.WriteList("urls.txt", urls)).Expect(0)

	user.Output("urlflow-out").AllOK(urls, origin.Body)
	for host, requests := range farm.Requests().ByHost() {
		for i, request := range requests {
			if after := request.Time.Sub(began); after < time.Duration(i)*interval {
				t.Errorf("request %d reached %s after only %s", i+1, host, after)
			}
			if agent := request.Header.Get("User-Agent"); !strings.HasPrefix(agent, "urlflow/") {
				t.Errorf("user agent %q", agent)
			}
		}
	}
}

func TestFailuresAreResults(t *testing.T) {
	t.Parallel()
	var failedOnce atomic.Bool
	site := http.NewServeMux()
	site.Handle("/", origin.Pages(0))
	site.Handle("/missing/", http.NotFoundHandler())
	site.Handle("/moved", http.RedirectHandler("/here", http.StatusFound))
	site.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", 1025)) })
	site.HandleFunc("/flaky", func(w http.ResponseWriter, r *http.Request) {
		if !failedOnce.Swap(true) {
			http.Error(w, "try again", http.StatusBadGateway)
			return
		}
		origin.Pages(0)(w, r)
	})
	farm, user := origin.Start(t, 1, site), harness.New(t)
	base, out := farm.URLs[0], user.Output("out")
	type ending struct {
		outcome, finalURL string
		status, attempts  int
	}
	want := map[string]ending{
		base + "/missing/1": {"http_error", "", 404, 1},
		base + "/missing/2": {"http_error", "", 404, 1},
		base + "/moved":     {"ok", base + "/here", 200, 1},
		base + "/large":     {"too_large", "", 200, 1},
		base + "/flaky":     {"ok", "", 200, 2},
	}
	var urls []string
	for url := range want {
		urls = append(urls, url)
	}

	user.Run(fetch("--max-body", "1KiB", user.WriteList("urls.txt", urls))...).Expect(0, "too_large", "Commonest failure, http_error")

	requests := farm.Requests().CountByURL()
	for url, r := range out.OneEach(urls) {
		if got := (ending{r.Outcome, r.FinalURL, r.Status, r.Attempts}); got != want[url] || (r.Error == "") != (r.Outcome == "ok") {
			t.Errorf("got %+v, want %+v and an error only on failure", r, want[url])
		}
		if requests[url] != r.Attempts {
			t.Errorf("%s: %d requests for %d attempts", url, requests[url], r.Attempts)
		}
	}
	out.CheckFiles()
}

func TestSilentServerTimesOut(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.NewGate(0)), harness.New(t)
	urls, out := farm.List(1), user.Output("out")

	user.Run(fetch("--timeout", "1s", "--retries", "0", urls[0])...).Expect(0, "--timeout")

	if r := out.OneEach(urls)[urls[0]]; r.Outcome != "timeout" {
		t.Errorf("got %+v, want timeout", r)
	}
	out.CheckFiles()
}

func TestLoopbackIsRefusedUnlessAllowed(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 2, origin.Pages(0)), harness.New(t)
	urls := farm.List(1)
	list := user.WriteList("urls.txt", urls)

	user.Run("fetch", list, "--out", "refused").Expect(0, "--allow-net")
	refused := user.Output("refused").OneEach(urls)
	if log := farm.Requests(); len(log) > 0 || refused[urls[0]].Outcome != "blocked_address" {
		t.Fatalf("requests %+v and results %+v, want none and blocked_address", log, refused)
	}

	allowed := refused[urls[0]].Host
	user.Run("fetch", list, "--out", "one", "--allow-net", allowed+"/32").Expect(0)
	results := user.Output("one").OneEach(urls)
	if results[urls[0]].Outcome != "ok" || results[urls[1]].Outcome != "blocked_address" || len(farm.Requests().ByHost()) != 1 {
		t.Errorf("results %+v and requests %+v, want only %s reached", results, farm.Requests(), allowed)
	}
}

func TestURLWithoutSchemeIsHTTPS(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE may not set the trusted authorities here")
	}
	farm, user := origin.StartTLS(t, 1, origin.Pages(0)), harness.New(t)
	user.Env = append(user.Env, "SSL_CERT_FILE="+farm.CAFile)
	urls := origin.List(strings.TrimPrefix(farm.URLs[0], "https://"), 2)

	user.Run(fetch(urls[0], user.WriteList("urls.txt", urls[1:]))...).Expect(0)

	user.Output("out").AllOK(urls, func(url string) string { return origin.Body("https://" + url) })
	for _, request := range farm.Requests() {
		if request.Proto != "HTTP/2.0" {
			t.Errorf("%s was requested over %s", request.URL, request.Proto)
		}
	}
}

func TestFileNamesAreSafeUniqueAndRecognisable(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	var urls []string
	for _, resource := range []string{
		"/photo.jpg", "/Photo.jpg", "/photo.jpg?size=2", "/photo.jpg/photo.jpg",
		"/..%2F..%2F..%2Fphoto.jpg", "/photo" + strings.Repeat("o", 1000) + ".jpg",
	} {
		urls = append(urls, farm.URLs[0]+resource)
	}

	user.Run(fetch(urls...)...).Expect(0)

	out, seen := user.Output("out"), map[string]bool{}
	for url, r := range out.AllOK(urls, origin.Body) {
		folded := strings.ToLower(r.Path)
		if matches, _ := path.Match("files/*/*photo*.jpg", folded); !matches || seen[folded] {
			t.Errorf("%.80s is stored as %s", url, r.Path)
		}
		seen[folded] = true
	}
	out.CheckFiles()
}

func TestStoreNoneKeepsOnlyDigests(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 2, origin.Pages(0)), harness.New(t)
	urls, out := farm.List(3), user.Output("out")

	user.Run(fetch("--store", "none", user.WriteList("urls.txt", urls))...).Expect(0)

	out.AllOK(urls, origin.Body)
	if text := out.Read("results.jsonl"); strings.Contains(text, `"path"`) {
		t.Errorf("results have paths:\n%s", text)
	}
	entries, err := os.ReadDir(out.Dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != ".state" {
			t.Errorf("the folder %s was made", entry.Name())
		}
	}
}

func TestDescribeIsNeitherPacedNorGuardedAndRequestsNothing(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	urls, out := farm.List(20), user.Output("out")

	user.Run("fetch", "--out", "out", "--fetcher", "describe", "--rate", "0.001", user.WriteList("urls.txt", urls)).Expect(0)

	out.AllOK(urls, func(url string) string {
		digits := 0
		for _, digit := range "0123456789" {
			digits += strings.Count(url, string(digit))
		}
		return fmt.Sprintf("length: %d, digits: %d", len(url), digits)
	})
	out.CheckFiles()
	if log := farm.Requests(); len(log) > 0 {
		t.Errorf("requests were made: %+v", log)
	}
}
