package e2e_test

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/urlflow/urlflow/internal/yson"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// exportedColumn returns a column of a CSV export, in order of value.
func exportedColumn(t *testing.T, text, name string) (cells []string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || !slices.Contains(records[0], name) {
		t.Fatalf("no column %s (%v) in:\n%s", name, err, text)
	}
	for _, record := range records[1:] {
		cells = append(cells, record[slices.Index(records[0], name)])
	}
	slices.Sort(cells)
	return cells
}

// withResults returns a user whose folder "out" has only results: a line that many times.
func withResults(t *testing.T, line string, count int) *harness.User {
	t.Helper()
	user := harness.New(t)
	if err := os.Mkdir(user.Path("out"), 0o700); err != nil {
		t.Fatal(err)
	}
	user.WriteFile("out/results.jsonl", strings.Repeat(line+"\n", count))
	return user
}

const plainResult = `{"url":"http://a.test/","outcome":"ok"}`

func TestResultsOfARunInEachFormat(t *testing.T) {
	t.Parallel()
	site := http.NewServeMux()
	site.HandleFunc("/robots.txt", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "User-agent: *\nDisallow: /private\n") })
	site.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "=1+1") })
	user, base := harness.New(t), origin.Start(t, 1, site).URLs[0]
	user.Run(fetch("--fail", user.WriteList("list.jsonl", []string{
		`{"url":"` + base + `/page","size":-1,"score":0.5}`,
		`{"url":"` + base + `/private","size":2,"score":NaN}`,
		`{"url":"` + base + `/go\nne","size":3}`,
	}))...).Expect(3, "1 of 3")

	if all := user.Run("results", "out").Expect(0); all.Stdout != user.Output("out").Read("results.jsonl") || all.Stderr != "" {
		t.Errorf("want the lines as they are, got %s", all)
	}

	table := user.Run("results", "out", "--format", "csv", "--outcome", "ok", "--outcome", "robots_denied").Expect(0).Stdout
	for name, want := range map[string][]string{"meta_size": {"-1", "2"}, "score": {"0.5", "NaN"}, "content_type": {"", "'=1+1"}} {
		if got := exportedColumn(t, table, name); !slices.Equal(got, want) {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}

	user.Run("results", "out", "--outcome", "ok", "-o", "ok.parquet").Expect(0, "ok.parquet: 1.")
	type typed struct {
		Status   int64   `parquet:"status,optional"`
		MetaSize int64   `parquet:"meta_size,optional"`
		Score    float64 `parquet:"score,optional"`
	}
	if got, err := parquet.ReadFile[typed](user.Path("ok.parquet")); err != nil || !slices.Equal(got, []typed{{200, -1, 0.5}}) {
		t.Errorf("got %+v, %v", got, err)
	}

	user.Run("results", "out", "--failed", "-o", "again.txt").Expect(0)
	user.Run("fetch", "again.txt", "--out", "again", "--allow-private").Expect(0)
	user.Output("again").OneEach([]string{base + "/gone"})
}

func TestResultsOfARunThatGoesOnAndIsKilled(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	run := user.Start(fetch(user.WriteList("urls.txt", origin.Start(t, 1, origin.NewGate(4)).List(10)))...)
	run.Await("four results", func() bool { return user.Output("out").Count() == 4 })
	run.Await("a status", func() bool { return reportOn(t, user).State == "running" })
	during := user.Run("results", "out", "--format", "csv").Expect(0, "has not finished").Stdout
	if urls := exportedColumn(t, during, "url"); len(urls) != 4 {
		t.Errorf("got %q", urls)
	}

	run.Signal(os.Kill)
	run.Wait()
	user.WriteFile("out/results.jsonl", user.Output("out").Read("results.jsonl")+"damaged\n"+`{"url":"http://torn`)
	if after := user.Run("results", "out", "--format", "csv").Expect(0, "left out: 1, starting at line 5"); after.Stdout != during {
		t.Errorf("got %s, want:\n%s", after, during)
	}
}

func TestResultsOfTheFirstReleaseAndOfFlow(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	if err := os.CopyFS(user.Path("old"), os.DirFS("../../adapters/local/testdata/version1")); err != nil {
		t.Fatal(err)
	}
	if got := exportedColumn(t, user.Run("results", "old", "--format", "csv").Expect(0).Stdout, "offset"); !slices.Equal(got, []string{"512", "512"}) {
		t.Errorf("the old folder has offsets %q", got)
	}

	rows := tableText(t, yson.FormatText, queueRow{URL: "http://a.test/", Outcome: "ok", Data: new("a")}, queueRow{URL: "http://b.test/", ID: new(int64(-7))})
	user.Run("flow", "collect", user.WriteFile("rows", strings.ReplaceAll(rows, `""`, "#")), "--out", "out").Expect(0)
	if got := exportedColumn(t, user.Run("results", "out", "--format", "csv", "--outcome", "unknown").Expect(0).Stdout, "id"); !slices.Equal(got, []string{"-7"}) {
		t.Errorf("the collected folder has ids %q", got)
	}
}

func TestResultsRefusesWrongUsage(t *testing.T) {
	t.Parallel()
	user := withResults(t, plainResult, 1)
	user.Run("results", "nowhere").Expect(2, "nowhere", "no such folder")
	user.Run("results", "out", "--outcome", "failed").Expect(2, `"failed"`, "ok, http_error", "unknown")
	user.Run("results", "out", "--outcome", "").Expect(2, `--outcome ""`)
	user.Run("results", "out", "--format", "xml").Expect(2, `"xml"`, "parquet")
	user.Run("results", "out", "-o", "a.csv.gz").Expect(2, "a.csv.gz", "--format")
	user.Run("results", "out", "-o", "nowhere/a.csv").Expect(2, "nowhere")
	user.Run("results", "out", "-o", "out/results.jsonl").Expect(2, "would replace")
	if left, _ := os.ReadDir(user.Dir); len(left) != 1 || user.Output("out").Read("results.jsonl") != plainResult+"\n" {
		t.Errorf("the folder has %v, or the results have changed", left)
	}
}

func TestResultsEndsQuietlyWhenItsReaderDoes(t *testing.T) {
	t.Parallel()
	var stderr strings.Builder
	command := withResults(t, plainResult, 50_000).Command(t.Context(), "results", "out")
	command.Stderr = &stderr
	pipe, err := command.StdoutPipe()
	if err != nil || command.Start() != nil {
		t.Fatal("cannot start:", err)
	}
	first, _ := bufio.NewReader(pipe).ReadString('\n')
	pipe.Close()
	if _ = command.Wait(); first != plainResult+"\n" || stderr.Len() > 0 || command.ProcessState.String() != "signal: broken pipe" {
		t.Errorf("read %q; then %s: %s", first, command.ProcessState, &stderr)
	}
}

func TestResultsCanBeInterruptedWhileItsReaderWaits(t *testing.T) {
	t.Parallel()
	command := withResults(t, plainResult, 50_000).Command(t.Context(), "results", "out")
	pipe, err := command.StdoutPipe()
	if err != nil || command.Start() != nil {
		t.Fatal("cannot start:", err)
	}
	if _, err := io.ReadFull(pipe, make([]byte, 1)); err != nil || command.Process.Signal(os.Interrupt) != nil {
		t.Fatal("cannot interrupt:", err)
	}
	if _ = command.Wait(); command.ProcessState.ExitCode() != 130 {
		t.Errorf("got %s", command.ProcessState)
	}
}
