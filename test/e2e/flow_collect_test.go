package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/urlflow/urlflow/internal/yson"
	"github.com/urlflow/urlflow/test/harness"
)

type queueRow struct {
	URL         string  `yson:"url"`
	Data        *string `yson:"data"`
	Outcome     string  `yson:"outcome"`
	ContentType string  `yson:"content_type"`
	ID          *int64  `yson:"id"`
	Timestamp   uint64  `yson:"$timestamp"`
}

// tableText is what yt read-table prints.
func tableText(t *testing.T, format yson.Format, rows ...queueRow) string {
	t.Helper()
	text := "<tablet_index=0>#;\n"
	for _, row := range rows {
		data, err := yson.MarshalFormat(row, format)
		if err != nil {
			t.Fatal(err)
		}
		text += string(data) + ";\n"
	}
	return text
}

func TestFlowCollectFillsEachStoreOnceThroughACut(t *testing.T) {
	t.Parallel()
	const url = "http://a.test/..%2f..%2fx.jpg"
	rows := []queueRow{
		{URL: url, Outcome: "ok", Data: new("\xff\x00\"};"), ID: new(int64(1)), ContentType: "a\r\n\r\n\x1b[2J"},
		{URL: url, Outcome: "ok", Data: new("")},
		{URL: url, Outcome: "ok", Data: new(strings.Repeat("a second download ", 20_000))},
		{URL: url, Outcome: "timeout"},
	}
	for kind, format := range map[string]yson.Format{"files": yson.FormatBinary, "tar": yson.FormatText, "warc": yson.FormatPretty, "none": yson.FormatBinary} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			user, whole := harness.New(t), tableText(t, format, rows...)
			user.Run("flow", "collect", user.WriteFile("cut", whole[:len(whole)/2]), "--out", "out", "--store", kind).Expect(2, "row 3", "cut short")
			if report := user.Run("report", "out").Expect(0); !strings.Contains(report.Stdout, "cut short") {
				t.Error(report)
			}
			user.Run("flow", "collect", user.WriteFile("whole", whole), "--out", "out").Expect(0, "added to out: 2", "very same result: 2", "carried values: 2")

			out := user.Output("out")
			out.CheckStore(kind)
			results := out.Results()
			if len(results) != len(rows) {
				t.Fatal(results)
			}
			for i, result := range results {
				meta := `{"id":null}`
				if rows[i].ID != nil {
					meta = `{"id":1}`
				}
				if result.Outcome != rows[i].Outcome || string(result.Meta) != meta || rows[i].Data != nil && !result.Describes(*rows[i].Data) {
					t.Errorf("row %d: %+v", i+1, result)
				}
			}
			if report := user.Run("report", "out", "--json").Expect(0); !strings.Contains(report.Stdout, `"finished"`) {
				t.Error(report)
			}
			user.Run("fetch", "--out", "out", "--retry-failed").Expect(2, "several results")
			user.Run("fetch", "--out", "out", "--redo", "404").Expect(2, "several results")
		})
	}
}

func TestFlowCollectResumesAfterAKillOrAnInterrupt(t *testing.T) {
	t.Parallel()
	var rows strings.Builder
	const count = 10_000
	for i := range count {
		fmt.Fprintf(&rows, "{url=\"http://a.test/%d\";data=\"%0100d\"};\n", i, i)
	}
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGKILL} {
		user := harness.New(t)
		out, run := user.Output("out"), user.Start("flow", "collect", "--out", "out", "--store", "tar")
		run.Send(rows.String()[:rows.Len()*3/4])
		run.Await("a commit", func() bool { return out.Count() > 0 })
		run.Signal(signal)
		if exit := run.Wait(); signal == os.Interrupt {
			exit.Expect(130, "not read to its end")
		}
		user.Run("flow", "collect", user.WriteFile("rows", rows.String()), "--out", "out").Expect(0)
		if out.CheckStore("tar"); out.Count() != count {
			t.Errorf("after %v: %d results", signal, out.Count())
		}
	}
}

func TestFlowCollectLeavesNothingAndOverwritesNothingWhenItRefuses(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	user.Run("flow", "collect", user.WriteFile("rows.json", `{"url":"http://a.test/"}`), "--out", "out").Expect(2, "JSON", "--format yson")
	if _, err := os.Stat(user.Path("out")); err == nil {
		t.Error("the folder was made")
	}
	rows := user.WriteFile("rows", `{url="http://a.test/";data=a}`)
	user.Run("flow", "collect", rows, "--out", "out", "--store", "zip").Expect(2, "--store", "must be one of")
	user.Run("flow", "collect", rows, "--out", "out", "--shard-size", "0").Expect(2, "--shard-size", "at least one byte")
	user.Run("flow", "collect", rows, "--out", rows).Expect(2, "must name a folder")
	user.WriteFile("results.jsonl", "mine\n")
	user.Run("flow", "collect", rows, "--out", ".").Expect(1, "will not be overwritten")
	user.Run("flow", "collect", rows, "--out", "out").Expect(0)
	user.Run("flow", "collect", rows, "--out", "out", "--store", "tar").Expect(2, "--store files")
}
