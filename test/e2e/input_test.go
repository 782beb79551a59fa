package e2e_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestWrongUsageIsNamedAndDoesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ args, names string }{
		{"", "urlflow demo"},
		{"download", "download"},
		{"fetch", "give a URL"},
		// Were a file's name taken for a URL, describe would still look nothing up.
		{"fetch --fetcher describe missing.txt", "missing.txt"},
		{"fetch --fetcher describe URL lists/missing.csv", "lists/missing.csv"},
		{"fetch --fetcher describe .", "folder"},
		{"fetch URL --speed 3", "--speed"},
		{"fetch URL --rate", "--rate"},
		{"fetch URL --rate fast", "--rate"},
		{"fetch URL --rate=-1", "--rate"},
		{"fetch URL --rate NaN", "--rate"},
		{"fetch URL --concurrency 0", "--concurrency"},
		{"fetch URL --host-concurrency 0", "--host-concurrency"},
		{"fetch URL --retries=-1", "--retries"},
		{"fetch URL --timeout 5", "--timeout"},
		{"fetch URL --max-body lots", "--max-body"},
		{"fetch URL --allow-net 127.0.0.0/99", "--allow-net"},
		{"fetch URL --store attic", "attic"},
		{"fetch URL --fetcher pigeon", "pigeon"},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Parallel()
			farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)

			exit := user.Run(strings.Fields(strings.ReplaceAll(c.args, "URL", farm.URLs[0]))...).Expect(2, c.names)

			if exit.Stdout != "" || strings.Count(exit.Stderr, "\n") != 1 {
				t.Errorf("want one line on standard error, got %s", exit)
			}
			if left, err := os.ReadDir(user.Dir); err != nil || len(left) > 0 {
				t.Errorf("left behind %v (error %v)", left, err)
			}
		})
	}
}

func TestLineThatIsNoURLGetsAResultAndTheRunGoesOn(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	base, good, out := farm.URLs[0], farm.List(2), user.Output("out")
	bad := []string{
		"not a URL", "word", "http://", "http://[::1", base + "99999/", "mailto:nobody",
		strings.Replace(base, "http", "ftp", 1), base + "/" + strings.Repeat("x", 64<<10),
	}
	lines := slices.Concat(good[:1], bad, good[1:])
	command := fetch(user.WriteList("urls.txt", lines))

	user.Run(command...).Expect(0, "Commonest failure, invalid_url")
	user.Run(command...).Expect(0, "Nothing new")

	for url, r := range out.OneEach(lines) {
		want := "ok"
		if slices.Contains(bad, url) {
			want = "invalid_url"
		}
		if r.Outcome != want || (r.Error == "") != (want == "ok") {
			t.Errorf("%.80q is %s with the error %q, want %s", url, r.Outcome, r.Error, want)
		}
	}
	out.CheckFiles()
	if got := len(farm.Requests().Pages()); got != len(good) {
		t.Errorf("%d requests for %d URLs", got, len(good))
	}
}

func TestEmptyListSaysSo(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	user.Run(fetch(user.WriteFile("urls.txt", "# nothing yet\n"))...).Expect(0, "no URLs")
}
