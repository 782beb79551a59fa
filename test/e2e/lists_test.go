package e2e_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestOtherColumnsComeBackAndAnotherFormatIsTheSameList(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	urls, out := farm.List(2), user.Output("out")
	excel := fmt.Sprintf("sep=;\r\nPhotos;;\r\nid;URL;caption\r\n9007199254740993;%s;caf\xe9 <b>\r\n;;\r\n2;%s;\"a;b\"\r\n", urls[0], urls[1])
	metas := []string{`{"id":"9007199254740993","caption":"café <b>"}`, `{"id":"2","caption":"a;b"}`}

	user.Run(fetch(user.WriteFile("photos.csv", excel))...).Expect(0)

	results := out.AllOK(urls, origin.Body)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	for i, url := range urls {
		if got := string(results[url].Meta); got != metas[i] {
			t.Errorf("meta = %s, want %s", got, metas[i])
		}
		_, _ = fmt.Fprintf(packer, `{"link":%q,%s`+"\n", url, metas[i][1:]) // Close reports any error
	}
	if err := packer.Close(); err != nil {
		t.Fatal(err)
	}
	user.Run(fetch(user.WriteFile("export", packed.String()))...).Expect(0, "Nothing new")
}

func TestBadRowOfATableGetsAResultWithItsLine(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	urls := farm.List(2)
	list := user.WriteList("list.csv", []string{"url,note", urls[0] + `,"open`, ",no URL", urls[1] + ",fine"})

	user.Run(fetch(list)...).Expect(0)

	results := user.Output("out").OneEach([]string{urls[0] + `,"open`, "", urls[1]})
	for url, says := range map[string]string{urls[0] + `,"open`: "list.csv, line 2: a quote", "": "list.csv, line 3"} {
		if r := results[url]; r.Outcome != "invalid_url" || !strings.Contains(r.Error, says) {
			t.Errorf("%q is %s with the error %q, want %q", url, r.Outcome, r.Error, says)
		}
	}
	if meta := string(results[""].Meta); meta != `{"note":"no URL"}` || results[urls[1]].Outcome != "ok" {
		t.Errorf("results = %+v", results)
	}
}

func TestDoubtfulFileIsRefusedBeforeAnythingIsDone(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	urls := farm.List(2)
	two := user.WriteList("two.csv", []string{"page_url,image_url", urls[0] + "," + urls[1]})

	user.Run(fetch(urls[0], user.WriteFile("cat.png", "\x89PNG\r\n\x1a\n"))...).Expect(2, "cat.png", "an image")
	user.Run(fetch(two)...).Expect(2, "two.csv", "image_url", "--url-column")

	if _, err := os.Stat(user.Path("out")); err == nil || len(farm.Requests()) > 0 {
		t.Fatal("the output folder was made, or a request sent")
	}
	user.Run(fetch(two, "--url-column", "image_url")...).Expect(0)
	user.Output("out").AllOK(urls[1:], origin.Body)
}

func TestTableOnStandardInputIsFetchedAsItArrives(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	urls, out := farm.List(1), user.Output("out")
	process := user.Start(fetch("-")...)

	process.Send("id,url\n1," + urls[0] + "\n")
	process.Await("the first row has its result", func() bool { return out.Count() == 1 })
	process.CloseStdin()

	process.Wait().Expect(0)
	out.AllOK(urls, origin.Body)
}
