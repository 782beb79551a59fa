package lists

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestOpeningNamesTheCauseAndTheRemedy(t *testing.T) {
	table := string(must(os.ReadFile("testdata/types.parquet")))
	for _, c := range []struct {
		name, content string
		options       Options
		says          string
	}{
		{"a.csv", "\x89PNG\r\n\x1a\n", Options{Format: "csv"}, "an image (PNG)"},
		{"a", gzipped("\xff\xd8\xff\xe0"), Options{}, "an image (JPEG)"},
		{"a", "RIFF\x00\x01\x00\x00WEBPVP8 \x00\x00", Options{}, "image/webp"},
		{"a.xlsx", "PK\x03\x04\x14\x00[Content_Types].xml", Options{}, "save the sheet as CSV"},
		{"a", "%PDF-1.7\n", Options{}, "PDF"},
		{"a.tar.gz", gzipped("a" + strings.Repeat("\x00", 256) + "ustar\x0000"), Options{}, "tar archive"},
		{"a", "<!DOCTYPE html>\n<a>", Options{}, "HTML"},
		{"a", "\x00\x01\x02\x03\x04", Options{}, "binary data"},
		{"a.json", "[\n{\"url\":\"http://a.test/\"}]", Options{}, "JSON array"},
		{"a.json", "{\n\"url\": \"http://a.test/\"\n}", Options{}, "jq -c"},
		{"a.csv", "page_url,image_url\nhttp://a.test/,http://a.test/", Options{}, `"page_url", "image_url" with --url-column`},
		{"a.csv", "page_url,image\nhttp://a.test/,http://a.test/", Options{}, "--url-column"},
		{"a.csv", "page,other\nhttp://a.test/,http://a.test/", Options{}, "--url-column"},
		{"a.csv", "http://a.test/,x,http://a.test/", Options{}, "1, 3 with --url-column"},
		{"a.jsonl", `{"a":"http://a.test/","b":"http://a.test/"}`, Options{}, `"a", "b" with --url-column`},
		{"a.csv", "id,name\n1,x", Options{}, "no column begins with URLs"},
		{"a.csv", "id,url\n1,http://a.test/", Options{URLColumn: "link"}, `no column "link"`},
		{"a.csv", "http://a.test/a,b\nhttp://a.test/c", Options{}, "--format text"},
		{"a.csv", "http://a.test/1;0,5", Options{}, "--format csv"},
		{"a.csv", "url,n\nhttp://a.test/,\xea\xee\xf8\xea\xe0", Options{}, "line 2: " + problemEncoding},
		{"a", "", Options{Format: "xml"}, "--format"},
		{"a", "", Options{Encoding: "morse"}, "--encoding"},
		{"a", "http://a.test/", Options{Format: "parquet"}, "not Parquet"},
		{"a", table, Options{Format: "csv"}, "it is Parquet"},
		{"a", table, Options{URLColumn: "id"}, "not text"},
		{"a", table[:len(table)-9], Options{}, "cut short"},
		{"a", "\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00x", Options{}, "window is over 128 MiB"},
		{"a", gzipped(gzipped(gzipped(gzipped("http://a.test/")))), Options{}, "compressed more than"},
	} {
		if _, _, err := input(t, c.name, c.content, c.options).Open(); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.40q: error = %v, want one with %q", c.content, err, c.says)
		}
	}
}

func TestACutArchiveIsAnErrorAndGivesNoPartOfARow(t *testing.T) {
	const url = "http://a.test/whole"
	text := strings.Repeat(url+"\n", 20000)
	for _, whole := range []string{gzipped(text), zstded(text)} {
		for cut := 4; cut < len(whole); cut += 1 + len(whole)/20 {
			rows, err := collect(input(t, "-", whole[:cut], Options{}))
			if _, ok := errors.AsType[*Error](err); !ok || len(rows) > 0 && rows[len(rows)-1].URL != url {
				t.Fatalf("cut at %d of %d: %d rows, error %v", cut, len(whole), len(rows), err)
			}
		}
	}
}

func FuzzAnyInputGivesSoundRowsOrAnError(f *testing.F) {
	for _, seed := range []string{
		"http://a.test/1,\"x\"\n", "sep=;\nid;url\n1;\"a.com\n\"", "url\tn\nhttp://a.test\t\"\xe9\n", "\xff\xfeu\x00r\x00l\x00",
		`{"url":"http://a.test","n":[NaN,{"\ud800":"\u0000"}]}`,
	} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, content string, format uint8) {
		formats := append([]string{""}, Formats()...)
		rows, _ := collect(input(t, "-", content, Options{Format: formats[int(format)%len(formats)]}))
		line := 0
		for _, r := range rows {
			if r.Line <= line || !utf8.ValidString(r.URL) || !utf8.ValidString(r.Meta) || r.Meta != "" && !json.Valid([]byte(r.Meta)) {
				t.Fatalf("row %+v after line %d", r, line)
			}
			line = r.Line
		}
	})
}
