package e2e_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestAFileOfSumsIsFetchedUnderItsBaseAndChecked(t *testing.T) {
	t.Parallel()
	// Each body is the path by which the server knows it.
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path) })
	farm, user := origin.Start(t, 1, echo), harness.New(t)
	var lines []string
	for _, path := range []string{"data.zip", "train/a b.tar.gz", "100%.txt", "a%20b", "no#1?.txt", "at:noon"} {
		lines = append(lines, fmt.Sprintf("%x  %s", sha256.Sum256([]byte("/set/"+path)), path))
	}
	sums := user.WriteList("SHA256SUMS", lines)

	user.Run(fetch(sums, "--base-url", farm.URLs[0]+"/set", "--checksum-column", "checksum", "--fail")...).Expect(0)

	if out := user.Output("out"); out.Count() != len(lines) || len(farm.Requests().Pages()) != len(lines) {
		t.Errorf("results = %+v, want one request and one result for each line", out.Results())
	}
}

func TestAWrongBaseOrColumnDoesNothing(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	base, list := farm.URLs[0], user.WriteList("files.csv", []string{"path,sha256", "a.txt,"})

	user.Run(fetch(list, "--base-url", "set/")...).Expect(2, "--base-url")
	user.Run(fetch(list, "--base-url", base, "--checksum-column", "sha")...).Expect(2, "--checksum-column", `"path", "sha256"`)
	user.Run(fetch(base, "--name-column", "path")...).Expect(2, "--name-column", "command line")
	user.Run(fetch("train/a.txt", "--base-url", base)...).Expect(2, "no such file", "only from lists")

	if _, err := os.Stat(user.Path("out")); err == nil || len(farm.Requests()) > 0 {
		t.Error("the output folder was made, or a request sent")
	}
}

// writeParts writes a folder with one CSV file for each URL.
func writeParts(t *testing.T, user *harness.User, dir string, urls []string) {
	t.Helper()
	if err := os.MkdirAll(user.Path(dir), 0o700); err != nil {
		t.Fatal(err)
	}
	for i, url := range urls {
		user.WriteList(fmt.Sprintf("%s/part-%05d.csv", dir, i), []string{"url,n", url + ",1"})
	}
	user.WriteFile(dir+"/README.md", urls[0]+"/paper\n")
}

func TestAKilledRunOfAFolderResumesWithItsOutputInside(t *testing.T) {
	t.Parallel()
	gate := origin.NewGate(3)
	farm, user := origin.Start(t, 1, gate), harness.New(t)
	urls, out := farm.List(8), user.Output("out")
	writeParts(t, user, "parts", append(slices.Clone(urls), "nothing"))
	run := user.Start(fetch(".")...)
	run.Await("three pages and the bad row", func() bool { return out.Count() == 4 })
	run.Signal(os.Kill)
	run.Wait()
	gate.Open()

	user.Run(fetch(".")...).Expect(0)

	if bad := out.OneEach(append(urls, "nothing"))["nothing"]; !strings.Contains(bad.Error, "part-00008.csv, line 2") {
		t.Errorf("the bad row's error is %q, want its part and line", bad.Error)
	}
	user.Run("fetch", "out", "--out", "other", "--fetcher", "describe").Expect(2, "an output folder", "--out out")
	user.Run("fetch", "parts", "--out", "parts", "--fetcher", "describe").Expect(2, "another --out")
}

func TestFlowRowsReadsMorePartsThanItMayOpen(t *testing.T) {
	t.Parallel()
	user, urls := harness.New(t), origin.List("https://a.test", 100)
	user.Wrapper = []string{"sh", "-c", `ulimit -n 32 && exec "$@"`, "sh"}
	writeParts(t, user, "parts", urls)

	exit := user.Run("flow", "rows", "parts").Expect(0, "not read as lists: README.md")

	var want strings.Builder
	for _, url := range urls {
		fmt.Fprintf(&want, `{"host":"a.test","url":%q}`+"\n", url)
	}
	if exit.Stdout != want.String() {
		t.Errorf("rows = %.300s", exit.Stdout)
	}
}
