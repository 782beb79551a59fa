package lists

import (
	"bytes"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
)

func needing(column string) Options {
	return Options{Needed: []Needed{{Flag: "--name-column", Column: column}}}
}

func parquetOf[T any](rows ...T) string {
	var out bytes.Buffer
	must(0, parquet.Write(&out, rows))
	return out.String()
}

func TestAListWithoutANeededColumnIsRefused(t *testing.T) {
	type row struct{ URL, Name string }
	for content, has := range map[string]string{
		"URL,Name\nhttp://a.test/,x":          `its columns are "URL", "Name"`,
		`{"URL":"http://a.test/","Name":"x"}`: `its columns are "URL", "Name"`,
		parquetOf(row{"http://a.test/", "x"}): `its columns are "URL", "Name"`,
		"http://a.test/\tx":                   "its columns are 1, 2",
		"http://a.test/":                      "it is a plain list",
		`"http://a.test/"`:                    "its columns are 1",
	} {
		for _, name := range []string{"list", "-"} {
			wantRefusal(t, input(t, name, content, needing("title")), `it has no column "title" for --name-column: `+has)
		}
	}
	for _, name := range []string{"a.txt", "a.csv", "a.jsonl"} {
		wantRows(t, input(t, name, "\n", needing("name")))
	}
}

func TestANeededCellIsInMetaAsWritten(t *testing.T) {
	type row struct{ URL, Name string }
	for _, c := range []struct{ content, column, want string }{
		{"url,Name\nhttp://a.test/,007", " name ", "007"},
		{"url,Name,name\nhttp://a.test/,x,007", "name", "007"},
		{"url,name,name\nhttp://a.test/,x,007", "name_2", "007"},
		{"url,name\nhttp://a.test/,007", "2", "007"},
		{"url,3,x\nhttp://a.test/,007,y", "3", "007"},
		{"http://a.test/,007", "2", "007"},
		{"http://a.test/\t007", "column_2", "007"},
		{"http://a.test/\t007", "1", "http://a.test/"},
		{"url\nhttp://a.test/a,b", "URL", "http://a.test/a,b"},
		{`{"url":"http://a.test/","sum":` + digest + "}", "sum", digest},
		{`{"url":"http://a.test/"}`, "url", "http://a.test/"},
		{strings.Repeat(`{"url":"http://a.test/"}`+"\n", 2*sampleRows) + `{"url":"http://a.test/","name":"007"}`, "name", "007"},
		{parquetOf(row{"http://a.test/", "007"}), "2", "007"},
		{parquetOf(row{"http://a.test/", "007"}), "url", "http://a.test/"},
	} {
		for _, name := range []string{"list", "-"} {
			rows := mustCollect(t, input(t, name, c.content, needing(c.column)))
			if got, _ := metajson.Cell(rows[len(rows)-1].Meta, c.column); got != c.want {
				t.Errorf("%.60q: column %q = %q, want %q", c.content, c.column, got, c.want)
			}
		}
	}
}

func TestNeedingAColumnByNameLeavesTheRowAsItWas(t *testing.T) {
	wantRows(t, input(t, "list", "id,url,Name\n1,http://a.test/,x", needing("name")), `http://a.test/ {"id":"1","Name":"x"}`)
}

func TestNeededBytesOfParquetAreTextOrADigest(t *testing.T) {
	type row struct{ Path, Sum, Other []byte }
	list := parquetOf(row{[]byte("a b"), []byte("sixteen letters!"), []byte("x")}, row{[]byte("c"), []byte(digest), nil})
	options := Options{BaseURL: base, Needed: []Needed{{Column: "path"}, {Column: "sum", Checksum: true}}}
	wantRows(t, input(t, "list", list, options),
		base+`a%20b {"Path":"a b","Sum":"7369787465656e206c65747465727321","Other":"eA=="}`,
		base+`c {"Path":"c","Sum":"`+digest+`","Other":""}`)
}
