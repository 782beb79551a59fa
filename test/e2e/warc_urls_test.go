package e2e_test

import (
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestAWARCSpellsARowsURLAsItWasRequested(t *testing.T) {
	t.Parallel()
	user, host := harness.New(t), strings.TrimPrefix(origin.Start(t, 1, origin.Pages(0)).URLs[0], "http://")
	urls := []string{"http:/\t/me:secret@" + host + "/a", "http:me:secret@" + host + "/b", `http:\\` + host + "/c"}
	var rows []string
	for _, url := range urls {
		rows = append(rows, `{"url":"`+strings.NewReplacer("\t", `\t`, `\`, `\\`).Replace(url)+`"}`)
	}
	list := user.WriteList("urls.jsonl", rows)
	user.Run(fetch(list, "--store", "warc", "--max-body", "1B")...).Expect(0)
	user.Run("fetch", list, "--out", "again", "--fetcher", "replay", "--replay", "out/warc").Expect(0)
	for _, got := range user.Output("again").OneEach(urls) {
		if got.Outcome != "too_large" {
			t.Errorf("got %+v", got)
		}
	}
	shard, err := gzip.NewReader(strings.NewReader(user.Output("out").Read("warc/000000.warc.gz")))
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := io.ReadAll(shard); strings.Contains(string(text), "secret") {
		t.Errorf("the password is archived:\n%s", text)
	}
}
