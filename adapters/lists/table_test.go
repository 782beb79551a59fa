package lists

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func utf16LE(text string) string {
	return must(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text))
}

func TestATableReadsTheSameHoweverItIsSaved(t *testing.T) {
	const clean = "id,url,caption\n007,http://a.test/é,\"A café, \"\"Zoë’s\"\"\"\n2,http://a.test/2,\"two\nlines\"\n"
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for how, content := range map[string]string{
		"clean":          clean,
		"mark":           "\ufeff" + clean,
		"UTF-16":         utf16LE("\ufeff" + with("\n", "\r\n")),
		"bare UTF-16":    utf16LE(clean),
		"bare UTF-16BE":  must(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(clean)),
		"UTF-32":         must(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewEncoder().String(clean)),
		"Windows-1252":   must(charmap.Windows1252.NewEncoder().String(clean)),
		"CR":             with("\n", "\r"),
		"blank rows":     "\n" + with("\n2", "\n,,\n \n# note\n2") + ",\"\",\n",
		"padding":        with(", ", ", ", ",", " , "),
		"semicolons":     with(", ", ", ", ",", ";"),
		"tabs":           with(", ", ", ", ",", "\t"),
		"sep":            "sep=|\n" + with(", ", ", ", ",", "|"),
		"titles":         "Links,,\n# Exported: today\n,,\nKeys,,Values\n" + clean,
		"fenced":         "```csv\n" + clean + "```\n",
		"letter case":    with("url", "URL"),
		"other name":     with("url", "Adresse"),
		"last separator": with("caption", "caption,", "\"\n", "\",\n"),
		"gzip":           gzipped(clean[:30]) + gzipped(clean[30:]),
		"zstd":           zstded(utf16LE("\ufeff" + clean)),
		"JSON Lines": "// exported today\n" + `{"id": "007", "url": "http:\/\/a.test\/\u00e9", "caption": "A caf\u00e9, \"Zoë\u2019s\""}` + "\n" +
			`{"URL":"http://a.test/2","id":"2","caption":"two\u000alines"}`,
	} {
		t.Run(how, func(t *testing.T) {
			for _, name := range []string{"-", "list", "list.txt", "list.CSV", "list.tsv.gz"} {
				wantRows(t, input(t, name, content, Options{}),
					`http://a.test/é {"id":"007","caption":"A café, \"Zoë’s\""}`, `http://a.test/2 {"id":"2","caption":"two\nlines"}`)
			}
		})
	}
}

func TestLayouts(t *testing.T) {
	const a, b = "http://a.test/1", "http://a.test/2"
	for _, c := range []struct {
		why, name, content string
		options            Options
		want               []string
	}{
		{"no header", "l.csv", "A,cat\nB,dog", Options{}, []string{`A {"column_2":"cat"}`, `B {"column_2":"dog"}`}},
		{"no header, no name", "-", "1,A\n2,B", Options{}, []string{`A {"column_1":"1"}`, `B {"column_1":"2"}`}},
		{"no header, quotes", "-", `A,"cat"`, Options{}, []string{`A {"column_2":"cat"}`}},
		{"no header, tabs", "-", "a, b\tA", Options{}, []string{`A {"column_1":"a, b"}`}},
		{"no header, bad first row", "l.csv", "1,oops\n2,B", Options{}, []string{`oops {"column_1":"1"}`, `B {"column_1":"2"}`}},
		{"format given", "-", "A\nB,dog", Options{Format: "csv"}, []string{"A", `B {"column_2":"dog"}`}},
		{"text given", "l.csv", "A,cat", Options{Format: "text"}, []string{"A,cat"}},
		{"number given", "-", "A,B", Options{URLColumn: "2"}, []string{`B {"column_1":"A"}`}},
		{"name given", "-", "url,Thumb\nA,B", Options{URLColumn: "thumb"}, []string{`B {"url":"A"}`}},
		{"name given for text", "l.txt", "A,b", Options{URLColumn: "thumb"}, []string{"A,b"}},
		{"hosts", "l.csv", "1,example.com\n2,example.org", Options{}, []string{`example.com {"column_1":"1"}`, `example.org {"column_1":"2"}`}},
		{"hosts, header", "-", "rank,domain\n1,example.com", Options{}, []string{`example.com {"rank":"1"}`}},
		{"name over values", "l.csv", "licence,image_url\nB,A", Options{}, []string{`A {"licence":"B"}`}},
		{"values over name", "l.csv", "link_text,target\nhome,A", Options{}, []string{`A {"link_text":"home"}`}},
		{"names like hosts", "l.csv", "user.id,target\nx,A", Options{}, []string{`A {"user.id":"x"}`}},
		{"one column", "-", "URL\nA,x\n\"B\"", Options{}, []string{"A,x", "B"}},
		{"URL in a title", "l.csv", "Source,B\nid,url,n\n1,A,2", Options{}, []string{`A {"id":"1","n":"2"}`}},
		{"odd names", "l.csv", ",url,n,n\n0,A,1,2", Options{}, []string{`A {"column_1":"0","n":"1","n_2":"2"}`}},
		{"# as data", "l.csv", "#,url\n#1,A", Options{}, []string{`A {"#":"#1"}`}},
		{"header only", "-", "id,url\n", Options{}, nil},
		{"nothing", "l.csv", "", Options{}, nil},
		{"nothing, format given", "-", "", Options{Format: "jsonl"}, nil},
		{"no URL", "-", "id,url\n1,\n2\n3,A", Options{}, []string{`{"id":"1"}`, `{"id":"2"}`, `A {"id":"3"}`}},
		{"short row", "l.csv", "url,n\nA", Options{}, []string{`A {"n":""}`}},
		{"long row", "l.csv", "url,n\nA,x,1\nB,2", Options{}, []string{
			"line 2: the row has 3 cells and the header 2, so a cell may lack its quotes", `B {"n":"2"}`,
		}},
		{"unclosed quote", "l.csv", "url,n\nA,\"x\nB,y\nB,\"z\"\nA,\"last", Options{}, []string{
			"line 2: a quote is never closed", `B {"n":"y"}`, `B {"n":"z"}`, "line 5: a quote is never closed",
		}},
		{"bare quotes", "l.tsv", "url\tn\nA\t\"x\nB\t5\"\nA\t\"y\" z\nB\t\"w\"", Options{}, []string{
			`A {"n":"\"x"}`, `B {"n":"5\""}`, `A {"n":"\"y\" z"}`, `B {"n":"\"w\""}`,
		}},
		{"bare quotes in two cells", "l.tsv", "m\turl\tn\n\"x\tA\t5\"", Options{}, []string{`A {"m":"\"x","n":"5\""}`}},
		{"all quoted", "l.tsv", "\"url\"\t\"n\"\n\"A\"\t\"x\"", Options{}, []string{`A {"n":"x"}`}},
		{"code page given", "l.csv", "url,n\nA,\xea\xee\xf8\xea\xe0", Options{Encoding: "windows-1251"}, []string{`A {"n":"кошка"}`}},
		{"broken UTF-8", "l.csv", "url,n\nA,кошка\xd0", Options{}, []string{"A {\"n\":\"кошка\ufffd\"}"}},
		{"JSON types", "-", `{"id":18446744073709551615,"u":"A","f":1.50,"x":[NaN,{"b" : "NaN,}"}],"n":null}`, Options{}, []string{
			`A {"id":18446744073709551615,"f":1.50,"x":["NaN",{"b":"NaN,}"}],"n":null}`,
		}},
		{"bad JSON rows", "l.jsonl", "{\"url\":\"A\"}\n{\"url\":\n[1]\n{\"url\":1}\n{}\n{\"n\":1}\n\"B\"\n{\"n\":" +
			strings.Repeat("[", 99) + strings.Repeat("]", 99) + "}", Options{}, []string{
			"A", "line 2: the row is not valid JSON", "line 3: the row is not a JSON object", "line 4: the URL is not a string",
			`{"n":1}`, "B", "line 8: the row's values are nested too deeply",
		}},
	} {
		t.Run(c.why, func(t *testing.T) {
			expand := strings.NewReplacer("A", a, "B", b).Replace
			for i := range c.want {
				c.want[i] = expand(c.want[i])
			}
			wantRows(t, input(t, c.name, expand(c.content), c.options), c.want...)
		})
	}
}

func TestAQuoteThatRunsPastTheLimitCostsOneRow(t *testing.T) {
	const count = 30000
	rows := mustCollect(t, input(t, "-", "url,n\nhttp://a.test/0,\"x\n"+strings.Repeat("http://a.test/1,a caption of some length\n", count), Options{}))
	if len(rows) != count+1 || rows[0].Problem == "" || rows[count] != (Row{URL: "http://a.test/1", Meta: `{"n":"a caption of some length"}`, Line: count + 2}) {
		t.Errorf("%d rows, from %v to %v", len(rows), rows[0], rows[len(rows)-1])
	}
	essay := strings.Repeat("a line, of some length, in a very long cell\n", 2*count)
	wantRows(t, input(t, "l.csv", "url,n\nhttp://a.test/0,\""+essay+"\"\nhttp://a.test/1,y", Options{}),
		"line 2: "+problemTooLong, `http://a.test/1 {"n":"y"}`)
}

func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		var out bytes.Buffer
		writer := csv.NewWriter(&out)
		writer.Comma, writer.UseCRLF = rune(",;\t"[random.IntN(3)]), random.IntN(2) == 0
		value := func() (text string) {
			for range random.IntN(5) {
				text += []string{"a", "é", " ", ",", ";", "\t", "\n", `"`, "#", `\`}[random.IntN(10)]
			}
			return strings.TrimSpace(text)
		}
		table, want := [][]string{{"m", "url", "n"}}, []string(nil)
		for i := range 1 + random.IntN(4) {
			row := []string{value(), fmt.Sprintf("http://a.test/%d,;", i), value()}
			table = append(table, row)
			want = append(want, fmt.Sprintf(`%s {"m":%s,"n":%s}`, row[1], must(json.Marshal(row[0])), must(json.Marshal(row[2]))))
		}
		must(0, writer.WriteAll(table))
		wantRows(t, input(t, "-", out.String(), Options{}), want...)
		if t.Failed() {
			t.Fatalf("from %q", &out)
		}
	}
}
