package export

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

func TestTextNeverBecomesAFormula(t *testing.T) {
	for text, guarded := range map[string]bool{
		"=1+1": true, "+1": true, "-1+1": true, "-": true, "-Inf": true, "@SUM(A1)": true, `=A("b,c")`: true,
		" =1": true, "\u00a0=1": true, "\u200b=1": true, "\x00=1": true, "\tx": true, "\rx": true, "＝1": true, "'=1": true, "''-1": true,
		"-5": false, "-0.5e-3": false, "a=1": false, "'quoted'": false, " a": false, "é=1": false, "a;=1": false,
	} {
		want, quoted := text, string(metajson.AppendString(nil, text))
		if guarded {
			want = "'" + text
		}
		got := asCSV(t, `{"outcome":"ok","error":`+quoted+`,"meta":{`+quoted+`:`+quoted+"}}\n")
		if got.cells["error"][0] != want || canName([]byte(text)) && !slices.Equal(got.cells[want], []string{want}) {
			t.Errorf("%q: got %q, want %q as a cell and a name", text, got.cells, want)
		}
	}
}

func TestCSVCells(t *testing.T) {
	got, _ := export(t, withMeta(`{"n":-1.50,"inf":"-Infinity","empty":"","null":null,"parted":"a;=1","list":[-1,2]}`), CSV, Filter{})
	if want := `,-1.50, -Infinity,"",,"a;=1","[-1,2]"` + "\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestWholeNumbersAmongDoublesHaveAFractionInCSV(t *testing.T) {
	got := asCSV(t, withMeta(`{"d":1,"n":1}`, `{"d":-2,"n":-2}`, `{"d":1e3,"n":3}`, `{"d":"NaN","n":4}`))
	if !slices.Equal(got.cells["d"], []string{"1.0", "-2.0", "1e3", "NaN"}) || !slices.Equal(got.cells["n"], []string{"1", "-2", "3", "4"}) {
		t.Errorf("d is %q, and n %q", got.cells["d"], got.cells["n"])
	}
}

func TestURLsAreALineEachAndAList(t *testing.T) {
	const next = "http://b.test/c,d"
	for _, c := range []struct {
		outcome   core.Outcome
		url, want string
	}{
		{core.OK, "https://u:p@a.test/é b,c;d?e={1}#f", "https://u:p@a.test/é b,c;d?e={1}#f"},
		{core.OK, " http://a.test/b\r\nc\td\n", "http://a.test/bcd"},
		{core.OK, "http://a.test/\x1b[2J\x7f\u009b\u202e\u2028", "http://a.test/%1B[2J%7F%C2%9B%E2%80%AE%E2%80%A8"},
		{core.OK, `http://a.test/b,"c"`, "http://a.test/b,%22c%22"},
		{core.OK, "[::1]:80/a", "[::1]:80/a"},
		{core.DNSError, "=1+1.com/a", "%3D1+1.com/a"},
		{core.InvalidURL, "ftp://a.test/", "ftp://a.test/"},
		{core.InvalidURL, "a\n.test", "a%0A.test"},
		{core.InvalidURL, "name,link", "name%2Clink"},
		{core.InvalidURL, `{"url":1}`, "%7B%22url%22:1}"},
		{core.InvalidURL, "<html>", "%3Chtml>"},
		{core.InvalidURL, "#x", "%23x"},
	} {
		lines := (&results.Line{URL: c.url, Outcome: c.outcome}).Append(nil)
		got, _ := export(t, string((&results.Line{URL: next, Outcome: core.OK}).Append(lines)), URLs, Filter{})
		if want := []string{c.want, next}; got != c.want+"\n"+next+"\n" || !slices.Equal(readList(t, got), want) {
			t.Errorf("%q: wrote %q, which reads as %q; want %q", c.url, got, readList(t, got), want)
		}
	}
}

func readList(t *testing.T, text string) (urls []string) {
	t.Helper()
	rows, closer, err := lists.Stream("list", strings.NewReader(text), lists.Options{}).Open()
	check(t, err)
	defer closer.Close()
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return urls
		}
		check(t, err)
		urls = append(urls, row.URL)
	}
}
