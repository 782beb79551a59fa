package lists

import (
	"strconv"
	"strings"
	"testing"
)

const sparkPart = "part-00000-x-c000.csv"

func TestQuotesAreReadAsTheyWereEscaped(t *testing.T) {
	for written, want := range map[string]string{
		`"a \"big\" cat"`:                `a "big" cat`,
		`"5\", wide"`:                    `5", wide`,
		`"5\""`:                          `5"`,
		`"\"a\",\"b\""`:                  `"a","b"`,
		`"\"a\" b\\"`:                    `"a" b\`,
		`"a \"big\"` + "\n" + `\"cat\""`: "a \"big\"\n\"cat\"",
		`"C:\dir\"`:                      `C:\dir\`,
		`"\\server\dir\"`:                `\\server\dir\`,
		`"a\"",b"`:                       `a\",b`,
		`"a ""big"" cat"`:                `a "big" cat`,
		`a\\b`:                           `a\\b`,
	} {
		for _, name := range []string{sparkPart, "list.csv"} {
			for _, last := range []string{`x`, `"x"`} {
				dir := folderOf(t, map[string]string{name: "url,text,n\nhttp://a.test/1," + written + "," + last + "\nhttp://a.test/2,y," + written})
				wantRows(t, must(Folder(dir, Options{}, noOutput)).Lists()[0],
					`http://a.test/1 {"text":`+strconv.Quote(want)+`,"n":"x"}`, `http://a.test/2 {"text":"y","n":`+strconv.Quote(want)+`}`)
			}
		}
	}
}

func TestOnlySparkDoublesBackslashesInACellWithoutQuotes(t *testing.T) {
	const content = "url,text\n" + `http://a.test/,"a\\b, c"`
	wantRows(t, input(t, sparkPart, content, needing("text")), `http://a.test/ {"text":"a\\b, c"}`)
	wantRows(t, input(t, "list.csv", content, needing("text")), `http://a.test/ {"text":"a\\\\b, c"}`)
}

func TestAPlainListKeepsItsBackslashesWithAWarning(t *testing.T) {
	in := input(t, sparkPart, "url,text\n"+`http://a.test/1,"C:\dir\"`+"\n"+`http://a.test/2,"a \"big\" cat"`, Options{})
	wantRows(t, in, `http://a.test/1 {"text":"C:\\dir\\"}`, `http://a.test/2 {"text":`+strconv.Quote(`"a \"big\" cat"`)+`}`)
	if err := in.Judge(); err != nil || !strings.HasPrefix(in.Warning, "line 3 escapes a quote") {
		t.Errorf("warning = %q, error = %v", in.Warning, err)
	}
}
