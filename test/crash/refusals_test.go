package crash_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestASecondProcessIsRefusedByName(t *testing.T) {
	t.Parallel()
	user, args := harness.New(t), []string{"fetch", "-", "--fetcher", "describe", "--out", "shared-folder"}
	first := user.Start(args...)
	first.Send("https://a.test/1\n")
	first.Await("its result", func() bool { return user.Output("shared-folder").Count() == 1 })

	user.Run(args...).Expect(1, "shared-folder is in use by another urlflow process")
	first.Send("https://a.test/2\n")
	first.CloseStdin()
	first.Wait().Expect(0)
	user.Output("shared-folder").OneEach([]string{"https://a.test/1", "https://a.test/2"})
}

// A limit on the size of files makes real writes fail, as a full disk does, and needs no root.
func TestAFailingWriteStopsTheRunWhichThenResumes(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("there is no ulimit")
	}
	urls := origin.List("https://a.test", 4000)
	for _, c := range []struct{ store, blocks, doing string }{
		{"none", "40", "cannot write"}, {"none", "1200", "cannot write"}, {"tar", "2000", "cannot store a body"}, {"warc", "1200", "cannot store a body"},
	} {
		user := harness.New(t)
		args := []string{"fetch", user.WriteList("urls.txt", urls), "--fetcher", "describe", "--store", c.store, "--out", "out"}
		user.Wrapper = []string{"sh", "-c", "ulimit -f " + c.blocks + ` && exec "$@"`, "sh"}
		user.Run(args...).Expect(1, c.doing, "file too large", "same command again")
		if report := user.Run("report", "out").Expect(0).Stdout; !strings.Contains(report, "The run stopped at") || !strings.Contains(report, c.doing) {
			t.Errorf("the report does not say why:\n%s", report)
		}
		user.Wrapper = nil
		user.Run(args...).Expect(0)
		for _, result := range user.Output("out").OneEach(urls) {
			if result.Outcome != "ok" {
				t.Fatalf("a URL was blamed: %+v", result)
			}
		}
		user.Output("out").CheckStore(c.store)
	}
}
