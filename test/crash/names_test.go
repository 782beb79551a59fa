package crash_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// Each name is wanted by two rows, in different letter case. Each run is killed as soon as
// it has written lines, which is before or just after it commits them.
func TestKillsLeaveEachNameToOneRow(t *testing.T) {
	for _, store := range []string{"files", "tar"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			var gone atomic.Bool
			farm := origin.Start(t, hosts, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if gone.Load() && strings.HasSuffix(r.URL.Path, "7.txt") {
					w.WriteHeader(http.StatusGone)
				}
				fmt.Fprint(w, origin.Body("http://"+r.Host+r.RequestURI))
			}))
			user, urls, rows := harness.New(t), farm.List(perHost), []string{"url,name"}
			out, wanted := user.Output("out"), map[string]string{}
			for i, url := range urls {
				wanted[url] = fmt.Sprintf("set %d/%s%d", i/2%7, []string{"page", "PAGE"}[i%2], i/2)
				rows = append(rows, url+","+wanted[url])
			}
			args := []string{
				"fetch", user.WriteList("list.csv", rows), "--out", "out", "--store", store, "--shard-size", "256KiB",
				"--name-column", "name", "--allow-private", "--rate", fmt.Sprint(rate), "--ignore-robots",
			}

			for i := range min(*kills, killsPerFolder) {
				before, run := out.Count(), user.Start(args...)
				run.Await("more results", func() bool { return out.Count() > before || before == len(urls) })
				run.Signal(os.Kill)
				run.Wait()
				gone.Store(i%2 == 0)
			}
			user.Run(args...).Expect(0)

			out.CheckStore(store)
			wantNoStrays(t, out, store)
			keys, results := sampleKeys(t, out), out.OneEach(urls)
			hasName := func(url string) bool { return results[url].Path == "files/"+wanted[url] || keys[url] == wanted[url] }
			for pair := range slices.Chunk(urls, 2) {
				bothOK := results[pair[0]].Outcome == "ok" && results[pair[1]].Outcome == "ok"
				if bothOK && hasName(pair[0]) == hasName(pair[1]) {
					t.Errorf("%s is not the name of just one of %v", wanted[pair[0]], pair)
				}
			}
		})
	}
}

// sampleKeys returns them by URL.
func sampleKeys(t *testing.T, out harness.Output) map[string]string {
	keys := map[string]string{}
	for name, content := range out.Members() {
		if key, isResult := strings.CutSuffix(name, ".json"); isResult {
			var result harness.Result
			if err := json.Unmarshal([]byte(content), &result); err != nil {
				t.Fatal(err)
			}
			keys[result.URL] = key
		}
	}
	return keys
}
