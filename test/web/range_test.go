package web_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

const fileSize = 1 << 20

func TestABodyThatBreaksOffGoesOnWithoutARetry(t *testing.T) {
	t.Parallel()
	content := origin.Noise(1, fileSize)
	for name, breaks := range map[string][]origin.Break{
		"twice":           {{At: fileSize / 3}, {At: fileSize * 2 / 3}},
		"at its ends":     {{At: 1}, {At: fileSize - 1}},
		"again and again": {{At: 10}, {At: 20}, {At: 3000}, {At: 70_000}, {At: 500_000}, {At: 500_001}, {At: 900_000}},
		"by silence":      {{At: fileSize / 2, Stall: true}},
	} {
		for _, proto := range []string{"plain", "TLS", "redirected"} {
			t.Run(name+", "+proto, func(t *testing.T) {
				t.Parallel()
				file, config := origin.NewFile(content, breaks...), httpfetch.Config{IdleTimeout: 2 * time.Second}
				var url string
				switch proto {
				case "plain":
					url = origin.Start(t, 1, file).URLs[0] + "/f"
				case "TLS":
					farm := origin.StartTLS(t, 1, file)
					url, config.RootCAs = farm.URLs[0]+"/f", trust(t, farm)
				default:
					// Each link is signed anew.
					var signature atomic.Int64
					target := origin.Start(t, 1, file).URLs[0]
					url, config.IgnoreRobots = origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						http.Redirect(w, r, fmt.Sprint(target, "/f?signature=", signature.Add(1)), http.StatusFound)
					})).URLs[0]+"/f", true
				}
				got := newClient(t, config).get(url).want(core.OK).after(1)
				if got.with(content); got.Status != http.StatusOK || file.Cost() > 1.3 {
					t.Errorf("status %d, at %.2f times its size", got.Status, file.Cost())
				}
			})
		}
	}
}

// cutShort promises all of body, and sends half.
func cutShort(body string, headers ...string) http.HandlerFunc {
	return origin.Raw(fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n%s\r\n%s", len(body), strings.Join(append(headers, ""), "\r\n"), body[:len(body)/2]))
}

func TestTwoVersionsAreNeverSpliced(t *testing.T) {
	t.Parallel()
	const (
		old, next            = "old old old old ", "NEW NEW NEW NEW "
		tag, date            = `ETag: "1"`, "Date: Mon, 05 Jan 2026 10:00:00 GMT"
		longAgo, longAgoLine = "Thu, 01 Jan 2026 10:00:00 GMT", "Last-Modified: Thu, 01 Jan 2026 10:00:00 GMT"
	)
	rest := func(span, body string, headers ...string) http.Handler {
		return reply(206, body, append(headers, "Content-Range", "bytes "+span)...)
	}
	for name, c := range map[string]struct {
		first []string
		// ranged answers a request for the rest. Without it, none may come.
		ranged http.Handler
		joins  bool
	}{
		"the same tag":              {[]string{tag}, rest("8-15/16", old[8:], "ETag", `"1"`), true},
		"the same date":             {[]string{date, longAgoLine}, rest("8-15/16", old[8:], "Last-Modified", longAgo), true},
		"no validator":              {},
		"a weak tag":                {first: []string{`ETag: W/"1"`}},
		"a weak tag and a date":     {first: []string{`ETag: W/"1"`, date, longAgoLine}},
		"a date of the same second": {first: []string{date, "Last-Modified: Mon, 05 Jan 2026 10:00:00 GMT"}},
		"no ranges":                 {first: []string{tag, "Accept-Ranges: none"}},
		"If-Range obeyed":           {[]string{tag}, reply(200, next, "ETag", `"2"`), false},
		"another tag":               {[]string{tag}, rest("8-15/16", next[8:], "ETag", `"2"`), false},
		"the tag made weak":         {[]string{tag}, rest("8-15/16", next[8:], "ETag", `W/"1"`), false},
		"no tag any more":           {[]string{tag}, rest("8-15/16", next[8:]), false},
		"another date":              {[]string{date, longAgoLine}, rest("8-15/16", next[8:], "Last-Modified", "Fri, 02 Jan 2026 10:00:00 GMT"), false},
		"one tag for two dates":     {[]string{tag, longAgoLine}, rest("8-15/16", next[8:], "ETag", `"1"`, "Last-Modified", "Fri, 02 Jan 2026 10:00:00 GMT"), false},
		"another size":              {[]string{tag}, rest("8-16/17", next[8:]+"!", "ETag", `"1"`), false},
		"an earlier start":          {[]string{tag}, rest("4-15/16", next[4:], "ETag", `"1"`), false},
		"a later start":             {[]string{tag}, rest("9-15/16", next[9:], "ETag", `"1"`), false},
		"all of it as the rest":     {[]string{tag}, rest("8-15/16", next, "ETag", `"1"`), false},
		"the same, chunked":         {[]string{tag}, chunked(rest("8-15/16", next, "ETag", `"1"`)), false},
		"no range":                  {[]string{tag}, reply(206, next[8:], "ETag", `"1"`), false},
		"the rest with a 200":       {[]string{tag}, reply(200, next[8:], "ETag", `"1"`), false},
		"a coded rest":              {[]string{tag}, rest("8-15/16", next[8:], "ETag", `"1"`, "Content-Encoding", "gzip"), false},
		"the same, of no length":    {[]string{tag}, chunked(reply(200, next[8:], "ETag", `"1"`)), false},
		"a piece with a 200":        {[]string{tag}, reply(200, next[8:12], "ETag", `"2"`), false},
		"204":                       {[]string{tag}, reply(204, "", "ETag", `"1"`), false},
		"403":                       {[]string{tag}, reply(403, ""), false},
		"404":                       {[]string{tag}, reply(404, ""), false},
		"a label that is no coding": {[]string{tag, "Content-Encoding: UTF-8"}, rest("8-15/16", old[8:], "ETag", `"1"`, "Content-Encoding", "UTF-8"), true},
		"416":                       {[]string{tag}, reply(416, ""), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var asked, ranges atomic.Int64
			farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case asked.Add(1) == 1:
					cutShort(old, c.first...)(w, r)
				case r.Header.Get("Range") == "":
					_, _ = io.WriteString(w, next)
				case c.ranged == nil || r.Header.Get("Range") != "bytes=8-" || r.Header.Get("If-Range") == "":
					t.Errorf("asked with %v", r.Header)
				default:
					ranges.Add(1)
					c.ranged.ServeHTTP(w, r)
				}
			}))
			want := next
			if c.joins {
				want = old
			}
			newClient(t, httpfetch.Config{Retries: 1, IgnoreRobots: true}).get(farm.URLs[0]).want(core.OK).with(want)
			if c.ranged != nil && ranges.Load() != 1 {
				t.Errorf("the rest was asked for %d times", ranges.Load())
			}
		})
	}
}

func TestAValidatorHoldsForOneResource(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	a, b := origin.NewFile(origin.Noise(1, 100), origin.Break{At: 50}), origin.NewFile(origin.Noise(2, 100))
	mux := http.NewServeMux()
	mux.Handle("/1", a)
	mux.Handle("/2", b) // with the same tag and size
	mux.HandleFunc("/latest", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, fmt.Sprint("/", min(asked.Add(1), 2)), http.StatusFound)
	})
	newClient(t, httpfetch.Config{}).get(origin.Start(t, 1, mux).URLs[0] + "/latest").want(core.OK).with(origin.Noise(2, 100))
}

func TestBreaksWithoutAnEndAreGivenUp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		step        func(from int) int
		maxRequests int
	}{
		"no progress":       {func(from int) int { return max(1000-from, 0) }, 5},
		"a byte at a time":  {func(int) int { return 1 }, 104},
		"from 0 every time": {nil, 6},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				from, _ := strconv.Atoi(strings.Trim(r.Header.Get("Range"), "bytes=-"))
				if c.step == nil {
					cutShort(strings.Repeat("x", fileSize), `ETag: "1"`)(w, r)
					return
				}
				head := "HTTP/1.1 200 OK\r\n"
				if from > 0 {
					head = fmt.Sprintf("HTTP/1.1 206 Partial\r\nContent-Range: bytes %d-%d/%d\r\n", from, fileSize-1, fileSize)
				}
				origin.Raw(fmt.Sprintf("%sETag: \"1\"\r\nContent-Length: %d\r\n\r\n%s", head, fileSize-from, strings.Repeat("x", c.step(from))))(w, r)
			}))
			newClient(t, httpfetch.Config{Retries: 2, IgnoreRobots: true}).get(farm.URLs[0]).want(core.Truncated).after(3)
			if requests := len(farm.Requests()); requests > c.maxRequests {
				t.Errorf("%d requests", requests)
			}
		})
	}
}

func TestAServerThatFailsOnEveryRangeIsAskedForTheWhole(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]http.Handler{"500": reply(500, ""), "503": reply(503, ""), "closed": origin.Raw("")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			content := origin.Noise(3, fileSize)
			file := origin.NewFile(content, origin.Break{At: fileSize / 2})
			farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Range") != "" {
					refusal.ServeHTTP(w, r)
					return
				}
				file.ServeHTTP(w, r)
			}))
			user, urls := harness.New(t), []string{farm.URLs[0] + "/f"}
			download(user, urls, "--retries", "1")
			user.Output("out").AllOK(urls, func(string) string { return content })
		})
	}
}

func TestProgressRestoresTheRetries(t *testing.T) {
	t.Parallel()
	content := origin.Noise(3, fileSize)
	file := origin.NewFile(content, origin.Break{At: fileSize / 2}, origin.Break{At: fileSize * 5 / 8}, origin.Break{At: fileSize * 6 / 8})
	var asked atomic.Int64
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1)%3 != 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		file.ServeHTTP(w, r)
	}))
	user, urls := harness.New(t), []string{farm.URLs[0] + "/f"}
	download(user, urls, "--ignore-robots", "--retries", "1")
	if user.Output("out").AllOK(urls, func(string) string { return content }); file.Cost() != 1 {
		t.Errorf("it cost %.2f times its size", file.Cost())
	}
}

// afterEachBreak lets trouble answer every second request.
func afterEachBreak(file *origin.File, trouble http.Handler) http.HandlerFunc {
	var asked atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1)%2 == 0 {
			trouble.ServeHTTP(w, r)
			return
		}
		file.ServeHTTP(w, r)
	}
}

func TestAPartOutlastsAWaitThatCostsNoRetry(t *testing.T) {
	t.Parallel()
	for store, trouble := range map[string]http.Handler{
		"files": reply(503, "", "Retry-After", "1"), "tar": reply(502, ""), "warc": origin.Raw(""), "none": reply(429, ""),
	} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			content := origin.Noise(3, fileSize)
			file := origin.NewFile(content, origin.Break{At: fileSize / 2}, origin.Break{At: fileSize * 3 / 4})
			user, urls := harness.New(t), []string{origin.Start(t, 1, afterEachBreak(file, trouble)).URLs[0] + "/f"}
			download(user, urls, "--store", store, "--ignore-robots", "--retries", "0")
			out := user.Output("out")
			out.AllOK(urls, func(string) string { return content })
			if out.CheckStore(store); file.Cost() != 1 {
				t.Errorf("it cost %.2f times its size", file.Cost())
			}
		})
	}
}

func TestProgressThatIsLostIsNotFreeTwice(t *testing.T) {
	t.Parallel()
	// So small a part is not kept during a wait.
	file := origin.NewFile(origin.Noise(3, fileSize), slices.Repeat([]origin.Break{{At: 100_000}}, 10)...)
	farm := origin.Start(t, 1, afterEachBreak(file, reply(502, "")))
	urls := []string{farm.URLs[0] + "/f"}
	if got := download(harness.New(t), urls, "--ignore-robots", "--retries", "0")[urls[0]]; got.Outcome != "truncated" || got.Attempts != 1 || len(farm.Requests()) != 5 {
		t.Errorf("after %d requests, got %+v", len(farm.Requests()), got)
	}
}
