package web_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// methods answers a HEAD with one handler and a GET with another, and logs both.
type methods struct {
	head, get http.Handler

	mu  sync.Mutex
	log []string
}

func (m *methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	m.log = append(m.log, r.Method+" "+r.URL.Path)
	m.mu.Unlock()
	switch {
	case r.URL.Path == "/error":
		http.NotFound(w, r)
	case r.Method == http.MethodHead:
		m.head.ServeHTTP(w, r)
	default:
		m.get.ServeHTTP(w, r)
	}
}

func (m *methods) asked() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.log, ", ")
}

func (c client) check(url string) answer {
	c.t.Helper()
	var body sink
	result, err := c.fetcher.ProcessURL(c.t.Context(), core.Request{URL: url, HeadersOnly: true, MaxBody: 1}, &body)
	if err != nil || body.Len() > 0 {
		c.t.Errorf("%s: %d bytes, %v", url, body.Len(), err)
	}
	return answer{Result: result, t: c.t}
}

// neverEnds sends a head, and a body only after the client has left.
func neverEnds(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(status)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
}

func TestACheckFallsBackToAGetThatItCloses(t *testing.T) {
	t.Parallel()
	const once, fallsBack = "HEAD /a, HEAD /b", "HEAD /a, GET /a, GET /b"
	large, silent := reply(200, "", "Content-Length", "5000000000"), http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	for name, c := range map[string]struct {
		head, get http.Handler
		status    int
		asked     string
	}{
		"a large file":        {large, nil, 200, once},
		"405":                 {reply(405, ""), neverEnds(200), 200, fallsBack},
		"403":                 {reply(403, ""), neverEnds(200), 200, fallsBack},
		"404":                 {reply(404, ""), neverEnds(200), 200, fallsBack},
		"501":                 {reply(501, ""), neverEnds(200), 200, fallsBack},
		"503":                 {reply(503, ""), neverEnds(200), 200, fallsBack},
		"a close":             {origin.Raw(""), neverEnds(200), 200, fallsBack},
		"silence":             {silent, neverEnds(200), 200, fallsBack},
		"an error page":       {redirect("/error"), neverEnds(200), 200, "HEAD /a, HEAD /error, GET /a, GET /b"},
		"a link that is dead": {reply(404, ""), neverEnds(410), 410, "HEAD /a, GET /a, HEAD /b, GET /b"},
		"429":                 {reply(429, ""), nil, 429, once},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := &methods{head: c.head, get: c.get}
			base, client := origin.Start(t, 1, site).URLs[0], newClient(t, httpfetch.Config{IgnoreRobots: true, IdleTimeout: 2 * time.Second})
			for _, path := range []string{"/a", "/b"} {
				if got := client.check(base + path).after(1); got.Status != c.status || (got.Outcome == core.OK) != (c.status == 200) {
					t.Errorf("got %+v", got.Result)
				}
			}
			if site.asked() != c.asked {
				t.Errorf("asked %s, want %s", site.asked(), c.asked)
			}
		})
	}
}

func TestALinkWhoseHeadLedToABusyErrorPageStillGetsItsGet(t *testing.T) {
	t.Parallel()
	for name, page := range map[string]http.Handler{"404": reply(404, ""), "pause": reply(503, "", "Retry-After", "1")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The redirect's wait is long enough to be stored.
			astray := reply(302, "", "Location", origin.StartOn(t, "127.2.0.1", page).URLs[0]+"/page", "Retry-After", "6")
			urls := origin.Start(t, 3, &methods{head: astray, get: text("live")}).List(2)
			wantOutcome(t, download(harness.New(t), urls, "--headers-only", "--ignore-robots", "--max-pause", "20s"), "ok", urls...)
		})
	}
}

func TestABodyAfterAHeadIsNotTakenForTheNextAnswer(t *testing.T) {
	t.Parallel()
	const stray = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
	base := origin.Start(t, 1, routes{
		"/live": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			client, requests, _ := http.NewResponseController(w).Hijack()
			defer client.Close()
			_, _ = client.Write([]byte("HTTP/1.1 200 OK\r\nContent-Length: 38\r\n\r\n" + stray))
			_, _ = requests.ReadByte()
		}),
		"/dead": reply(404, ""),
	}).URLs[0]
	client := newClient(t, httpfetch.Config{IgnoreRobots: true})
	client.check(base + "/live").want(core.OK)
	client.check(base + "/dead").want(core.HTTPError)
}

func TestHeadersOnlyKeepsNothing(t *testing.T) {
	t.Parallel()
	for _, store := range []string{"files", "tar", "warc"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			farm := origin.StartTLS(t, 1, routes{
				"/large": reply(200, "", "Content-Length", "5000000000", "ETag", `"1"`), "/moved": redirect("/large"),
				"/no-head": &methods{head: reply(405, ""), get: neverEnds(200)}, "/gone": reply(404, "gone"),
				"/challenge": reply(200, "", "Cf-Mitigated", "challenge"), "/busy": reply(429, "", "Retry-After", "86400"),
			})
			site, user := farm.URLs[0], harness.New(t)
			urls := []string{site + "/large", site + "/moved", site + "/no-head", site + "/gone", site + "/challenge"}
			flags := []string{"--headers-only", "--store", store, "--ca-file", farm.CAFile}
			results := download(user, urls, flags...)
			wantOutcome(t, download(user, append(urls, site+"/busy"), flags...), "throttled", site+"/busy")
			wantOutcome(t, results, "ok", urls[:3]...)
			wantOutcome(t, results, "http_error", urls[3:]...)
			lines := user.Output("out").Read("results.jsonl")
			if _, err := os.Stat(user.Path("out/" + store)); err == nil || results[urls[1]].ETag != `"1"` ||
				slices.ContainsFunc([]string{`"size"`, `"sha256"`, `"path"`}, func(field string) bool { return strings.Contains(lines, field) }) {
				t.Errorf("the store's folder: %v; the results:\n%s", err, lines)
			}
		})
	}
}

func TestHeadersOnlyWithAFetcherThatKnowsNothingOfIt(t *testing.T) {
	t.Parallel()
	user, urls := harness.New(t), []string{"https://a.test/a"}
	if got := download(user, urls, "--headers-only", "--fetcher", "describe", "--max-body", "1B")[urls[0]]; got.Outcome != "ok" || got.SHA256 != "" {
		t.Errorf("got %+v", got)
	}
	user.Run(fetch(urls[0], "--headers-only", "--fetcher", "describe", "--accept", "image/*")...).Expect(2, "--headers-only", "--accept")
}

func TestChecksAndDownloadsShareNoFolder(t *testing.T) {
	t.Parallel()
	user, describe := harness.New(t), fetch("https://a.test/a", "--fetcher", "describe")
	user.Run(append(describe, "--headers-only")...).Expect(0)
	user.Run(describe...).Expect(2, "--headers-only=true", "another --out")
	user.Run(fetch("--redo", "ok")...).Expect(0, "Queued 1 row")
}

func TestALongPauseIsNamedAtOnce(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{"/a": reply(429, "", "Retry-After", "600"), "/b": reply(429, "", "Retry-After", "600")})
	urls := []string{farm.URLs[0] + "/a", farm.URLs[0] + "/b"}
	user := harness.New(t)
	for _, run := range []string{"the first run", "the resumed one"} {
		p := user.Start(fetch(append(urls, "--headers-only", "--quiet")...)...)
		p.Await("the warning of "+run, func() bool { return strings.Contains(p.Stderr(), "--max-pause") })
		p.Signal(os.Interrupt)
		if exit := p.Wait(); strings.Count(exit.Stderr, firstHost+" asks for a pause of") != 1 {
			t.Error(exit)
		}
	}
	if exit := harness.New(t).Run(fetch(append(urls, "--quiet", "--max-pause", "30s")...)...).Expect(0); exit.Stderr != "" {
		t.Errorf("of a pause that is not waited for: %s", exit)
	}
}
