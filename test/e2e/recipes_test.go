package e2e_test

import (
	"compress/gzip"
	"crypto/sha256"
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
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "image/jpeg")
		switch path := r.URL.Path; {
		case path == "/flaky" && !failed.Swap(true):
			w.WriteHeader(http.StatusBadGateway)
		case path == "/gone.jpg" || path == "/robots.txt":
			fmt.Fprint(w, "<html>Not found</html>")
		case path == "/really-png.jpg":
			fmt.Fprint(w, "\x89PNG\r\n\x1a\n")
		default:
			w.Header().Set("X-Robots-Tag", r.URL.RawQuery)
			fmt.Fprint(w, "\xff\xd8\xff\xe0")
		}
	}))
	user, site := cook(t, "A captioned"), farm.URLs[0]
	if err := os.Mkdir(user.Path("images"), 0o700); err != nil {
		t.Fatal(err)
	}
	user.WriteFile("images/_SUCCESS", "")
	user.WriteFile("images/notes.md", "# Cats")
	user.WriteFile("images/part-00000.csv", fmt.Sprintf("caption,url\n\"a cat, asleep\",%s/a.jpg\n=a cat,%[1]s/gone.jpg\na cat,%[1]s/flaky\n", site))
	user.WriteFile("images/part-00001.csv", fmt.Sprintf("caption,url\na cat,%s/really-png.jpg\na cat,%[1]s/b.jpg?noai\n", site))
	user.Run().Expect(0, "notes.md", "Going on with the last run's settings")

	out := user.Output("dataset")
	shard := out.Read("tar/" + filepath.Base(out.CheckStore("tar")[0]))
	for part, want := range map[string]int{".jpg\x00": 2, ".png\x00": 1, ".txt\x00": 3, "\x00a cat, asleep\x00": 1, "Not found": 0} {
		if got := strings.Count(shard, part); got != want {
			t.Errorf("the shard has %q %d times, want %d", part, got, want)
		}
	}
	if failures := user.Output(".").Read("failed.csv"); !strings.Contains(failures, "/gone.jpg,") || strings.Contains(failures, "/flaky") {
		t.Errorf("failed.csv is\n%s", failures)
	}
}

func TestRecipeForAMirror(t *testing.T) {
	t.Parallel()
	const size = 1 << 20
	tree := map[string]string{"README.md": "# A set", "train/part 1.tar.gz": origin.Noise(1, size), "test/labels.csv": "id,label\n"}
	large := origin.NewFile(tree["train/part 1.tar.gz"], origin.Break{At: size / 3}, origin.Break{At: size * 2 / 3})
	var spoiled, lost atomic.Bool
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch content := tree[strings.TrimPrefix(r.URL.Path, "/set/")]; {
		case content == "" || lost.Load():
			http.NotFound(w, r)
		case len(content) == size:
			large.ServeHTTP(w, r)
		case r.URL.Path == "/set/README.md" && !spoiled.Swap(true):
			fmt.Fprint(w, "# A stale set")
		default:
			fmt.Fprint(w, content)
		}
	}))
	user, manifest := cook(t, "A mirror"), "path,size,sha256\n"
	for path, content := range tree {
		manifest += fmt.Sprintf("%s,%d,%x\n", path, len(content), sha256.Sum256([]byte(content)))
	}
	user.WriteFile("files.csv", manifest)
	user.Env = append(user.Env, "SOURCE="+farm.URLs[0]+"/set")
	user.Run().Expect(0, "checksum_mismatch")

	out := user.Output("mirror")
	out.CheckFiles()
	for path, content := range tree {
		if out.Read("files/"+path) != content {
			t.Errorf("%s differs", path)
		}
	}
	if large.Cost() != 1 {
		t.Errorf("the large file cost %.2f times its size", large.Cost())
	}
	lost.Store(true)
	user.WriteFile("files.csv", manifest+"new.zip,1,\n")
	user.Run().Expect(3, "1 of 4 URLs failed")
}

func TestRecipeForWARC(t *testing.T) {
	t.Parallel()
	var edition atomic.Int64
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/page", http.StatusFound)
		case "/gone", "/robots.txt":
			http.NotFound(w, r)
		case "/news":
			fmt.Fprint(w, "edition ", edition.Add(1))
		default:
			w.Header().Set("Content-Encoding", "gzip")
			_ = http.NewResponseController(w).Flush() // so that the body is chunked
			compressed := gzip.NewWriter(w)
			fmt.Fprint(compressed, "<p>a page")
			_ = compressed.Close()
		}
	}))
	user, site := cook(t, "A page list"), farm.URLs[0]
	urls := []string{site + "/a b", strings.Replace(site, "//", "//me:secret@", 1) + "/moved", site + "/news", site + "/gone"}
	user.WriteList("pages.txt", urls)
	user.Env = append(user.Env, "URLFLOW_HEADER=X-Key: secret")
	user.Run().Expect(0)

	may := user.Output("may")
	shard, err := gzip.NewReader(strings.NewReader(may.Read("warc/" + filepath.Base(may.CheckStore("warc")[0]))))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(shard)
	for part, want := range map[string]bool{
		"WARC/1.1\r\n": true, "GET /a%20b HTTP/1.1": true, "User-Agent: my-archive/1.0": true, "GET /moved HTTP/1.1": true,
		"HTTP/1.1 302": true, "HTTP/1.1 404": true, "X-Archive-Orig-Content-Encoding: gzip": true, "secret": false, "Authorization": false,
	} {
		if strings.Contains(string(text), part) != want {
			t.Errorf("%q should be there: %v\n%s", part, want, text)
		}
	}
	user.Output("june").CheckStore("warc")
	if here := user.Output("."); here.Read("changed.txt") != site+"/news\n" || !strings.Contains(here.Read("may.html"), "<html") {
		t.Errorf("changed.txt is %q", here.Read("changed.txt"))
	}
	pages := user.Output("pages").OneEach(urls)
	for i, want := range []string{"<p>a page", "<p>a page", "edition 2"} {
		if !pages[urls[i]].Describes(want) || pages[urls[i]].Outcome != "ok" {
			t.Errorf("got %+v, want %q", pages[urls[i]], want)
		}
	}
	if asked := len(farm.Requests().Pages()); pages[urls[3]].Status != http.StatusNotFound || asked != 10 {
		t.Errorf("after %d requests, got %+v", asked, pages[urls[3]])
	}
}

func TestRecipeForALinkCheck(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			fmt.Fprint(w, "User-agent: *\nDisallow: /private")
		} else if r.URL.Path == "/a" {
			w.Header().Set("Content-Length", "5000000000")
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
	if exit := user.Run().Expect(3, "1 of 3 URLs failed"); !strings.Contains(exit.Stdout, site+"/b") || strings.Count(exit.Stdout, "\n") != 1 {
		t.Errorf("the broken link is not named: %s", exit)
	}
}
