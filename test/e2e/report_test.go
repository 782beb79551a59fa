package e2e_test

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// reported is what these tests read of the JSON report.
type reported struct {
	State           string
	Results, Failed int
	Pending         struct{ Rows int }
}

func reportOn(t *testing.T, user *harness.User) (r reported) {
	t.Helper()
	exit := user.Run("report", "out", "--json").Expect(0)
	if err := json.Unmarshal([]byte(exit.Stdout), &r); err != nil {
		t.Fatalf("%v: %s", err, exit)
	}
	return r
}

func TestReportOfAFinishedRun(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	gone := origin.Start(t, 1, http.NotFoundHandler()).URLs[0]
	urls := append(origin.Start(t, 2, origin.Pages(0)).List(3),
		strings.Replace(gone, "://", "://user:secret@", 1)+"/<b>gone?key=secret", "ftp://user:secret@files.test/")
	user.Run(fetch(user.WriteList("urls.txt", urls))...).Expect(0)

	if got, want := reportOn(t, user), (reported{State: "finished", Results: 8, Failed: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	both := user.Run("report", "out", "--json", "--html", "out/report.html").Expect(0, "out/report.html")
	for form, text := range map[string]string{
		"text": user.Run("report", "out").Expect(0).Stdout,
		"JSON": both.Stdout,
		"page": user.Output("out").Read("report.html"),
	} {
		for _, phrase := range []string{"invalid_url", "http_error", "404", "127.1.0.2", "gone"} {
			if !strings.Contains(text, phrase) {
				t.Errorf("the %s lacks %q:\n%s", form, phrase, text)
			}
		}
		if strings.Contains(text, "secret") || form == "page" && strings.Contains(text, "<b>gone") {
			t.Errorf("the %s holds a password or a URL's markup:\n%s", form, text)
		}
	}
}

func TestReportFollowsARun(t *testing.T) {
	t.Parallel()
	user, gate := harness.New(t), origin.NewGate(4)
	list := user.WriteList("urls.txt", origin.Start(t, 1, gate).List(10))
	want := reported{State: "running", Results: 4}
	want.Pending.Rows = 6

	run := user.Start(fetch(list)...)
	run.Await("four results", func() bool { return user.Output("out").Count() == 4 })
	run.Await("a report of the live run", func() bool { return reportOn(t, user) == want })

	run.Signal(os.Interrupt)
	run.Wait().Expect(130)
	want.State = "stopped"
	if got := reportOn(t, user); got != want {
		t.Errorf("after an interrupt: got %+v, want %+v", got, want)
	}

	gate.Open()
	user.Run(fetch(list)...).Expect(0)
	if got, want := reportOn(t, user), (reported{State: "finished", Results: 10}); got != want {
		t.Errorf("after a resume: got %+v, want %+v", got, want)
	}
}

func TestReportRefusesWrongPaths(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	user.Run("report", user.Dir).Expect(2, user.Dir, "holds no run")
	user.Run("report", "nowhere").Expect(2, "nowhere", "no such folder")

	const line = `{"url":"x","outcome":"invalid_url"}` + "\n"
	user.Run("report", user.WriteFile("results.jsonl", line)).Expect(2, "results.jsonl", "give the folder")
	user.Run("report", ".", "--html", "nowhere/report.html").Expect(2, "--html", "nowhere")
	user.Run("report", ".", "--html", ".").Expect(2, "--html", "folder")
	user.Run("report", ".", "--html", "results.jsonl").Expect(2, "--html", "would replace")
	if got := user.Output(".").Read("results.jsonl"); got != line {
		t.Errorf("the results became %q", got)
	}
}
