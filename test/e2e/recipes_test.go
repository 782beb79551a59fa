package e2e_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// cook returns a user whose Run follows the recipe under a heading of the docs.
func cook(t *testing.T, heading string) *harness.User {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the recipes need a POSIX shell")
	}
	page, err := os.ReadFile("../../docs/recipes.md")
	_, section, _ := strings.Cut(string(page), "## "+heading)
	_, script, _ := strings.Cut(section, "```sh\n")
	script, _, found := strings.Cut(script, "```")
	if !found {
		t.Fatalf("no recipe under %q (%v)", heading, err)
	}
	user := harness.New(t)
	user.Env = append(user.Env, "URLFLOW_ALLOW_PRIVATE=true", "URLFLOW_RATE=0", "URLFLOW_RETRIES=0")
	user.Wrapper = []string{"sh", "-ec", `urlflow() { "$0" "$@"; }` + "\n" + script}
	return user
}

func TestRecipeForWebDataset(t *testing.T) {
	t.Parallel()
	var failed atomic.Bool
	image := func(url string) string { return "\xff\xd8\xff\xe0" + origin.Body(url) }
	farm := origin.Start(t, 2, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/robots.txt" && !failed.Swap(true) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "image/jpeg")
		fmt.Fprint(w, image("http://"+r.Host+r.RequestURI))
	}))
	user, urls, rows := cook(t, "A captioned"), farm.List(5), []string{"caption,url"}
	for i, url := range urls {
		rows = append(rows, fmt.Sprintf(`"a cat, number %d",%s`, i, url))
	}
	user.WriteList("images.csv", rows)
	user.Run().Expect(0, "1 of them had failed before")

	out := user.Output("dataset")
	out.AllOK(urls, image)
	shard := out.Read("tar/" + filepath.Base(out.CheckStore("tar")[0]))
	if strings.Count(shard, ".jpg\x00") != 10 || strings.Count(shard, `"meta":{"caption":"a cat, number `) != 10 {
		t.Error("the shard does not have ten captioned images")
	}
}

func TestRecipeForWARC(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/page", http.StatusFound)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		_ = http.NewResponseController(w).Flush() // so that the body is chunked
		compressed := gzip.NewWriter(w)
		fmt.Fprint(compressed, "<p>a page")
		_ = compressed.Close()
	}))
	user := cook(t, "A page list")
	urls := []string{farm.URLs[0] + "/a b", strings.Replace(farm.URLs[0], "//", "//me:secret@", 1) + "/moved"}
	user.WriteList("pages.txt", urls)
	user.Env = append(user.Env, "URLFLOW_HEADER=X-Key: secret")
	user.Run().Expect(0)

	out := user.Output("archive")
	out.AllOK(urls, func(string) string { return "<p>a page" })
	shard, err := gzip.NewReader(strings.NewReader(out.Read("warc/" + filepath.Base(out.CheckStore("warc")[0]))))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(shard)
	for part, want := range map[string]bool{
		"WARC/1.1\r\n": true, "GET /a%20b HTTP/1.1": true, "User-Agent: my-archive/1.0": true, "/moved\r\n": true,
		"secret": false, "Authorization": false,
	} {
		if strings.Contains(string(text), part) != want {
			t.Errorf("%q should be there: %v\n%s", part, want, text)
		}
	}
	if _, err := os.Stat(user.Path("archive.html")); err != nil {
		t.Error(err)
	}
}

func TestRecipeForALinkCheck(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			fmt.Fprint(w, "User-agent: *\nDisallow: /private")
		} else if r.URL.Path == "/b" && broken.Load() {
			http.NotFound(w, r)
		}
	}))
	user, site := cook(t, "A link check"), farm.URLs[0]
	user.WriteList("links.txt", []string{site + "/a", site + "/b", site + "/private"})
	if exit := user.Run().Expect(0); exit.Stderr != "" {
		t.Errorf("a quiet success said something: %s", exit)
	}
	broken.Store(true)
	if exit := user.Run().Expect(3, "1 of 3 URLs failed"); !strings.Contains(exit.Stdout, site+"/b") {
		t.Errorf("the broken link is not named: %s", exit)
	}
}
