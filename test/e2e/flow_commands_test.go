package e2e_test

import (
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestFlowRowsFillsInHostsAndWarnsOfOverflow(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	list := user.WriteList("urls.txt", append(origin.List("http://big.test", 20), "Bücher.test/?a=1&b=2", "no url"))
	exit := user.Run("flow", "rows", list, "--max-backlog", "1KiB").Expect(0, "big.test", "backlog_full")
	want := `{"host":"xn--bcher-kva.test","url":"Bücher.test/?a=1&b=2"}` + "\n" + `{"host":"","url":"no url"}` + "\n"
	if !strings.HasSuffix(exit.Stdout, want) || strings.Count(exit.Stdout, "\n") != 22 || strings.Count(exit.Stderr, "Warning") != 1 {
		t.Error(exit)
	}
}

func TestFlowRowsWritesChecksums(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	rows := []string{"flow", "rows", user.WriteFile("files.csv", "path,SHA256\na.zip,00ff\n"), "--base-url", "https://a.test/set", "--checksum-column"}
	if exit := user.Run(append(rows, "sha256")...).Expect(0); exit.Stdout != `{"host":"a.test","url":"https://a.test/set/a.zip","sha256":"00ff"}`+"\n" || exit.Stderr != "" {
		t.Errorf("got %s", exit)
	}
	user.Run(append(rows, "md5")...).Expect(2, "--checksum-column", "SHA256")
}

func TestFlowRowsCarriesColumnsOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	const list = "id,url,caption\n1,http://a.test/x,\"Café, <b>\"\n,http://a.test/x,\n"
	photos, carry := user.WriteFile("photos.csv", list), "--carry=id:int64,caption:string"
	want := `{"host":"a.test","url":"http://a.test/x","id":1,"caption":"Café, <b>"}
{"host":"a.test","url":"http://a.test/x","id":null,"caption":""}
`
	if exit := user.Run("flow", "rows", photos, carry).Expect(0); exit.Stdout != want || exit.Stderr != "" {
		t.Error(exit)
	}
	user.Run("flow", "rows", photos).Expect(0, `left out: "id", "caption"`)
	user.Run("flow", "rows", photos, carry, "--max-backlog", "200").Expect(0, "backlog_full")
	user.Run("flow", "rows", photos, "--carry", "id").Expect(2, "NAME:TYPE")
	user.Run("flow", "rows", photos, "--carry", "key:int64").Expect(2, `no column "key"`, `"id", "caption"`)
	bad := user.WriteFile("bad.csv", list+"x7,http://a.test/y,\n")
	if exit := user.Run("flow", "rows", bad, carry).Expect(2, "line 4", `"x7" does not fit int64`); exit.Stdout != "" {
		t.Error(exit)
	}
}
