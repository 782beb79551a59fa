package e2e_test

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/urlflow/urlflow/internal/yson"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

const lastChange = "Sun, 01 Mar 2026 12:00:00 GMT"

// changingSite has a page for each way of changing or staying the same.
type changingSite struct {
	*origin.Farm
	later atomic.Bool
}

func newChangingSite(t *testing.T) *changingSite {
	s := &changingSite{}
	s.Farm = origin.Start(t, 1, s)
	return s
}

func (s *changingSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, later := r.URL.Path[1:], s.later.Load()
	body, etag, date := name, `"1"`, ""
	switch name {
	case "robots.txt":
		http.NotFound(w, r)
		return
	case "moved", "retargeted":
		http.Redirect(w, r, map[bool]string{false: "/target", true: "/other"}[later && name == "retargeted"], http.StatusFound)
		return
	case "mended", "broken":
		if later == (name == "broken") {
			http.NotFound(w, r)
			return
		}
	case "date":
		etag, date = "", lastChange
	case "weak":
		etag = `W/"1"`
	case "changed":
		body, etag = fmt.Sprint(name, later), fmt.Sprintf(`"%t"`, later)
	}
	known := name != "deaf" && cmp.Or(r.Header.Get("If-None-Match"), r.Header.Get("If-Modified-Since")) == etag+date
	if !known || name != "bare" {
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set(map[bool]string{false: "ETag", true: "Last-Modified"}[etag == ""], etag+date)
	}
	if known {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	fmt.Fprint(w, body)
}

func (s *changingSite) url(name string) string { return s.URLs[0] + "/" + name }

// list names the pages of want in a file.
func (s *changingSite) list(user *harness.User, want map[string]string) string {
	var urls []string
	for name := range want {
		urls = append(urls, s.url(name))
	}
	return user.WriteList("urls.txt", urls)
}

// endings requires the outcome and status of each page, and returns the results by its name.
func endings(t *testing.T, out harness.Output, want map[string]string) map[string]harness.Result {
	t.Helper()
	got, byName := map[string]string{}, map[string]harness.Result{}
	for _, r := range out.Results() {
		name := r.URL[strings.LastIndexByte(r.URL, '/')+1:]
		got[name], byName[name] = got[name]+fmt.Sprint(r.Outcome, " ", r.Status), r
	}
	if !maps.Equal(got, want) {
		t.Fatalf("got %v\nwant %v", got, want)
	}
	return byName
}

func fetchInto(out string, args ...string) []string {
	return append([]string{"fetch", "--out", out, "--allow-private", "--rate", "0"}, args...)
}

// freeze makes a folder read-only, and fails the test if it changes all the same.
func freeze(t *testing.T, dir string) {
	walk := func(mode fs.FileMode) map[string]string {
		files := map[string]string{}
		err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			text, _ := os.ReadFile(path) // a folder has none
			files[path] = info.ModTime().String() + string(text)
			return os.Chmod(path, mode)
		})
		if err != nil {
			t.Error(err)
		}
		return files
	}
	before := walk(0o500)
	t.Cleanup(func() {
		if !maps.Equal(before, walk(0o700)) {
			t.Errorf("%s was changed", dir)
		}
	})
}

func TestSinceStoresOnlyWhatHasChanged(t *testing.T) {
	t.Parallel()
	for earlierStore, kind := range map[string]string{"files": "tar", "tar": "none", "warc": "files"} {
		t.Run(earlierStore+" to "+kind, func(t *testing.T) {
			t.Parallel()
			site, user := newChangingSite(t), harness.New(t)
			want := map[string]string{
				"etag": "not_modified 304", "date": "not_modified 304", "weak": "not_modified 304", "bare": "not_modified 304",
				"moved": "not_modified 304", "deaf": "not_modified 200",
				// The new target has the old one's ETag, so it must not be asked with that.
				"retargeted": "ok 200", "changed": "ok 200", "mended": "ok 200", "broken": "http_error 404",
			}
			list := site.list(user, want)
			user.Run(fetchInto("first", list, "--store", earlierStore)...).Expect(0)
			freeze(t, user.Path("first"))
			site.later.Store(true)
			if exit := user.Run(fetchInto("second", list, "--since", "first", "--store", kind)...).Expect(0); strings.Contains(exit.Stderr, "earlier folder") {
				t.Errorf("a needless warning: %s", exit)
			}
			second := endings(t, user.Output("second"), want)
			user.Output("second").CheckStore(kind)

			want["retargeted"], want["changed"], want["mended"] = "not_modified 304", "not_modified 304", "not_modified 304"
			user.Run(fetchInto("third", list, "--since", "second")...).Expect(0)
			third := endings(t, user.Output("third"), want)
			user.Output("third").CheckFiles()
			for name, body := range map[string]string{"etag": "etag", "date": "date", "bare": "bare", "deaf": "deaf", "moved": "target", "retargeted": "other", "changed": "changedtrue"} {
				for _, r := range []harness.Result{second[name], third[name]} {
					if !r.Describes(body) || r.ContentType != "text/plain" || r.ETag+r.LastModified == "" {
						t.Errorf("got %+v, want the body %q with its headers", r, body)
					}
				}
			}
		})
	}
}

func TestNotModifiedIsASuccess(t *testing.T) {
	t.Parallel()
	site, user := newChangingSite(t), harness.New(t)
	want := map[string]string{"etag": "not_modified 304", "deaf": "not_modified 200"}
	user.Run(fetchInto("first", site.list(user, want))...).Expect(0)

	run := user.Start(fetch("-", "--since", "first", "--fail", "--metrics", "127.0.0.1:0")...)
	run.Send(site.url("etag") + "\n" + site.url("deaf") + "\n")
	run.Await("both results, and no bytes, in the metrics", func() bool {
		page := harness.Metrics(run.Stderr())
		return strings.Contains(page, `urlflow_results_total{outcome="not_modified"} 2`) && strings.Contains(page, "urlflow_body_bytes_total 0\n")
	})
	run.CloseStdin()
	if exit := run.Wait().Expect(0, "not_modified", "(0B)"); strings.Contains(exit.Stderr, "failure") || strings.Contains(exit.Stderr, "Bodies:") {
		t.Errorf("the summary is %s", exit)
	}
	if failed := user.Run("results", "out", "--failed").Expect(0).Stdout; failed != "" {
		t.Errorf("the failed results are %s", failed)
	}
	for args, phrase := range map[string]string{"": "2 results, 0 failed, 0B", "--json": "\"failed\": 0,\n  \"bytes\": 0,"} {
		if text := user.Run(strings.Fields("report out " + args)...).Expect(0).Stdout; !strings.Contains(text, phrase) || strings.Contains(text, "sample") {
			t.Errorf("the report lacks %q, or names a failure:\n%s", phrase, text)
		}
	}
	user.Run("fetch", "--out", "out", "--retry-failed").Expect(0, "No result matches")
	user.Run("fetch", "--out", "out", "--redo", "304").Expect(0, "Queued 1 row", "--since")
	endings(t, user.Output("out"), want)
}

func TestSinceWarnsIfTheBodiesAreNowhere(t *testing.T) {
	t.Parallel()
	site, user := newChangingSite(t), harness.New(t)
	want := map[string]string{"etag": "ok 200", "deaf": "ok 200"}
	list := site.list(user, want)
	user.Run(fetchInto("first", list, "--store", "none")...).Expect(0)
	const mend = "--forget since --redo not_modified"
	for kind, warnings := range map[string]int{"files": 1, "none": 0} {
		if exit := user.Run(fetchInto(kind, list, "--since", "first", "--store", kind, "--quiet")...).Expect(0); strings.Count(exit.Stderr, mend) != warnings {
			t.Errorf("want %d warnings with --store %s, got %s", warnings, kind, exit)
		}
	}
	user.Run(strings.Fields("fetch --out files " + mend)...).Expect(0)
	endings(t, user.Output("files"), want)
	user.Output("files").CheckFiles()
}

func TestSinceWithChecksumsAndNames(t *testing.T) {
	t.Parallel()
	site, user := newChangingSite(t), harness.New(t)
	want := map[string]string{"etag": "not_modified 304", "date": "not_modified 200", "weak": "checksum_mismatch 200", "changed": "ok 200"}
	user.Run(fetchInto("first", site.list(user, want))...).Expect(0)
	site.later.Store(true)
	list := user.WriteList("rows.csv", []string{
		"url,name,sum",
		fmt.Sprintf("%s,a.txt,%x", site.url("etag"), sha256.Sum256([]byte("etag"))),
		fmt.Sprintf("%s,b/b.txt,%x", site.url("date"), md5.Sum([]byte("date"))),
		fmt.Sprintf("%s,c.txt,%x", site.url("weak"), sha256.Sum256([]byte("another"))),
		site.url("changed") + ",d.txt,",
	})
	for _, kind := range []string{"files", "tar"} {
		user.Run(fetchInto(kind, list, "--since", "first", "--store", kind, "--checksum-column", "sum", "--name-column", "name", "--retries", "0")...).Expect(0)
		endings(t, user.Output(kind), want)
		user.Output(kind).CheckStore(kind)
	}
	if names, _ := filepath.Glob(user.Path("files/files/*")); !slices.Equal(names, []string{user.Path("files/files/d.txt")}) {
		t.Errorf("the files are %q", names)
	}
}

func TestSinceWithHeadersOnly(t *testing.T) {
	t.Parallel()
	site, user := newChangingSite(t), harness.New(t)
	want := map[string]string{"etag": "not_modified 304", "deaf": "ok 200", "changed": "ok 200"}
	list := site.list(user, want)
	user.Run(fetchInto("first", list)...).Expect(0)
	site.later.Store(true)
	user.Run(fetch(list, "--since", "first", "--headers-only", "--store", "warc")...).Expect(0)
	got := endings(t, user.Output("out"), want)
	if !got["etag"].Describes("etag") || got["changed"].SHA256 != "" || got["changed"].Path != "" {
		t.Errorf("got %+v", got)
	}
}

func TestSinceGoesByDigestWithOtherFetchers(t *testing.T) {
	t.Parallel()
	site, user := newChangingSite(t), harness.New(t)
	list := site.list(user, map[string]string{"etag": "", "changed": ""})
	user.Run(fetchInto("first", list)...).Expect(0)
	site.later.Store(true)
	user.Run(fetchInto("archive", list, "--store", "warc")...).Expect(0)
	user.Run("fetch", list, "--out", "replayed", "--since", "first", "--fetcher", "replay", "--replay", "archive/warc").Expect(0)
	endings(t, user.Output("replayed"), map[string]string{"etag": "not_modified 200", "changed": "ok 200"})
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("the rest needs curl")
	}
	user.Run(fetch(list, "--since", "first", "--fetcher", "exec", "--exec", "curl -sSf {}")...).Expect(0)
	endings(t, user.Output("out"), map[string]string{"etag": "not_modified 0", "changed": "ok 0"})
	user.Output("out").CheckFiles()
}

func TestSinceACollectedFolder(t *testing.T) {
	t.Parallel()
	site, user := newChangingSite(t), harness.New(t)
	rows := tableText(t, yson.FormatText,
		queueRow{URL: site.url("etag"), Outcome: "ok", Data: new("older")},
		queueRow{URL: site.url("etag"), Outcome: "ok", Data: new("etag")},
		queueRow{URL: site.url("etag"), Outcome: "timeout"},
		queueRow{URL: site.url("changed"), Outcome: "ok", Data: new("older")})
	user.Run("flow", "collect", user.WriteFile("rows", rows), "--out", "collected").Expect(0)
	want := map[string]string{"etag": "not_modified 200", "changed": "ok 200"}
	user.Run(fetch(site.list(user, want), "--since", "collected")...).Expect(0)
	endings(t, user.Output("out"), want)
}

func TestSinceAFolderOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	// Its hosts do not exist, so a proxy stands in for them.
	proxy := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "http://done.test/1") }))
	user := harness.New(t)
	if err := os.CopyFS(user.Path("old"), os.DirFS("../../adapters/local/testdata/version1")); err != nil {
		t.Fatal(err)
	}
	freeze(t, user.Path("old"))
	user.Run(fetch("http://done.test/1", "http://done.test/2", "--since", "old", "--proxy", proxy.URLs[0])...).Expect(0)
	endings(t, user.Output("out"), map[string]string{"1": "not_modified 200", "2": "ok 200"})
}

func TestSinceARunningOrKilledFolder(t *testing.T) {
	t.Parallel()
	site, user := newChangingSite(t), harness.New(t)
	want := map[string]string{"etag": "not_modified 304", "date": "ok 200"}
	first := user.Start(fetchInto("first", "-")...)
	first.Send(site.url("etag") + "\n")
	first.Await("a result", func() bool { return user.Output("first").Count() == 1 })
	for _, out := range []string{"during", "after"} {
		user.Run(fetchInto(out, site.list(user, want), "--since", "first")...).Expect(0)
		endings(t, user.Output(out), want)
		first.Signal(os.Kill)
		first.Wait()
	}
}

func TestSinceRefusesWhatIsNoEarlierFolder(t *testing.T) {
	t.Parallel()
	site, user := newChangingSite(t), harness.New(t)
	list := user.WriteList("urls.txt", []string{site.url("etag")})
	for dir, phrase := range map[string]string{"missing": "no such folder", "out": "no such folder", list: "it is a file", ".": "no results.jsonl"} {
		user.Run(fetch(list, "--since", dir)...).Expect(2, "--since", phrase)
	}
	if _, err := os.Stat(user.Path("out")); err == nil {
		t.Error("the output folder was made")
	}
	user.Run(fetch(list)...).Expect(0)
	freeze(t, user.Path("out"))
	user.Run(fetch(list, "--since", user.Path("out")+"/.")...).Expect(2, "must not be the --out folder")
}

func TestSinceGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	const pages, beforeKill = 20, 5
	gate, user := origin.NewGate(pages+beforeKill), harness.New(t)
	farm := origin.Start(t, 1, gate)
	urls := farm.List(pages)
	list, out, index := user.WriteList("urls.txt", urls), user.Output("out"), user.Path("out/.state/since.index")
	user.Run(fetchInto("first", list)...).Expect(0)
	run := user.Start(fetch(list, "--since", "first")...)
	// Lines are written before their commit ends, and the status counts them after it.
	run.Await("some committed results", func() bool {
		return out.Count() == beforeKill && strings.Contains(out.Read("status.json"), fmt.Sprintf(`"done":%d,`, beforeKill))
	})
	run.Signal(os.Kill)
	run.Wait()
	built, err := os.Stat(index)
	if err != nil {
		t.Fatal(err)
	}

	if err := os.Rename(user.Path("first"), user.Path("moved")); err != nil {
		t.Fatal(err)
	}
	user.Run("fetch", "--out", "out").Expect(2, "no such folder", "--forget since")
	if err := os.Rename(user.Path("moved"), user.Path("first")); err != nil {
		t.Fatal(err)
	}
	run = user.Start("fetch", "--out", "out", "--user-agent", "resumed")
	run.Await("a request", func() bool {
		return slices.ContainsFunc(farm.Requests(), func(r origin.Request) bool { return r.Header.Get("User-Agent") == "resumed" })
	})
	if kept, err := os.Stat(index); err != nil || !kept.ModTime().Equal(built.ModTime()) {
		t.Errorf("the index was not kept: %v", err)
	}
	gate.Open()
	run.Wait().Expect(0, "--since "+user.Path("first"))
	for url, r := range out.OneEach(urls) {
		if r.Outcome != "not_modified" || !r.Describes(origin.Body(url)) {
			t.Errorf("got %+v", r)
		}
	}
	out.CheckFiles()
	if _, err := os.Stat(index); err == nil {
		t.Error("the index outlasts the run")
	}
}
