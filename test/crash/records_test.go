package crash_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func intoWARC(args ...string) []string {
	return append([]string{"fetch", "--out", "out", "--store", "warc", "--allow-private", "--ignore-robots"}, args...)
}

func wantStories(t *testing.T, out harness.Output, urls []string, story func(url string) string) {
	t.Helper()
	out.OneEach(urls)
	out.CheckStore("warc")
	stories := out.Stories()
	for _, url := range urls {
		if !slices.Equal(stories[url], []string{story(url)}) {
			t.Fatalf("the WARC has %q for %s, want %q once", stories[url], url, story(url))
		}
	}
	if len(stories) != len(urls) {
		t.Errorf("the WARC tells of %d URLs, want %d", len(stories), len(urls))
	}
}

func TestKillsLeaveEachRowsRecordsOnce(t *testing.T) {
	t.Parallel()
	stories := map[string]string{
		"page": "200", "gone": "410 http_error", "large": "too_large",
		"to-to-page": "302 302 200", "to-gone": "302 410 http_error", "to-large": "302 too_large",
	}
	farm := origin.Start(t, 4, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch next, moved := strings.CutPrefix(path.Base(r.URL.Path), "to-"); {
		case moved:
			http.Redirect(w, r, next+"?led", http.StatusFound)
		case next == "gone":
			http.Error(w, "gone", http.StatusGone)
		case next == "large":
			fmt.Fprint(w, strings.Repeat("x", 2000))
		}
	}))
	var urls []string
	for _, folder := range farm.List(25) {
		for name := range stories {
			urls = append(urls, folder+"/"+name)
		}
	}
	user, random := harness.New(t), rand.New(rand.NewPCG(*seed, 0))
	args := intoWARC(user.WriteList("urls.txt", urls), "--rate", "200", "--max-body", "1000", "--shard-size", "64KiB")

	// Shards that have grown may be ahead of the lines, and lines ahead of the state.
	shards := func() int { found, _ := os.ReadDir(user.Path("out/warc")); return len(found) }
	for range 6 {
		sign := []func() int{shards, user.Output("out").Count}[random.IntN(2)]
		run, before := user.Start(args...), sign()
		run.Await("a commit", func() bool { return sign() > before || user.Output("out").Count() == len(urls) })
		run.Signal(os.Kill)
		run.Wait()
	}
	user.Run(args...).Expect(0)

	wantStories(t, user.Output("out"), urls, func(url string) string { return stories[path.Base(url)] })
}

func TestTheHopsOfAChainThatWaitsOutlastAKill(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sources int
		trouble http.HandlerFunc
	}{
		"paused": {1, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}},
		"busy": {18, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mended atomic.Bool
			target := origin.StartOn(t, "127.2.0.1", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if !mended.Load() {
					c.trouble(w, r)
				}
			}))
			farm := origin.Start(t, c.sources, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch r.URL.Path {
				case "/page0.txt":
					http.Redirect(w, r, "/moved", http.StatusMovedPermanently)
				case "/moved":
					http.Redirect(w, r, target.URLs[0]+"/"+r.Host, http.StatusFound)
				}
			}))
			user, urls := harness.New(t), farm.List(1)
			out, args := user.Output("out"), intoWARC("--rate", "0", user.WriteList("urls.txt", urls))

			// At this rate, about fifteen URLs may wait for the target in memory.
			run := user.Start(append(args, "-", "--host-rate", "127.2.0.1=2")...)
			run.Await("the trouble", func() bool { return len(farm.Requests()) == 2*len(urls) && len(target.Requests()) >= 2 })
			// The second line shows that the commit of the first has ended, and with it that of the waits.
			others := origin.StartOn(t, "127.2.0.2", origin.Pages(0)).List(2)
			for i, url := range others {
				run.Send(url + "\n")
				run.Await("another host's result", func() bool { return out.Count() > i })
			}
			run.Signal(os.Kill)
			run.Wait()
			mended.Store(true)
			before := len(farm.Requests())
			user.Run(append(args, others...)...).Expect(0)

			wantStories(t, out, append(others, urls...), func(url string) string {
				if slices.Contains(others, url) {
					return "200"
				}
				return "301 302 200"
			})
			if len(farm.Requests())-before == 2*len(urls) {
				t.Error("every chain began again")
			}
			for _, r := range out.Records() {
				if r.Type == "response" && r.Hop() != "" && (!strings.Contains(r.Body, r.Header.Get("Location")) || r.Fields.Get("WARC-IP-Address") == "") {
					t.Fatalf("a hop is not whole: %+v", r)
				}
			}
		})
	}
}
