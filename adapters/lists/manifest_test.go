package lists

import (
	"io"
	"strings"
	"testing"
)

// digest is also a number, to a careless reader.
const digest = "1e500000000000000000000000000007"

func TestAManifestIsReadHoweverItWasSaved(t *testing.T) {
	for _, content := range []string{
		"path,md5,size\nLICENSE,D,007\n#1.zip,D,2\n",
		"Our dataset;;\r\nFrom;https://a.test/about\r\n\r\nmd5;File Name;size\r\nD;LICENSE;007\r\nD;#1.zip;2\r\n",
		"# made today\nmd5\tsize\tkey\nD\t007\tLICENSE\nD\t2\t#1.zip\n",
		"\"name\",\"md5\",\"size\"\n\"LICENSE\",\"D\",\"007\"\n\"#1.zip\",\"D\",\"2\"\n",
		"Datei,md5,size\nLICENSE,D,007\n#1.zip,D,2\n",
		`{"md5":"D","size":"007","rfilename":"LICENSE"}` + "\n" + `{"md5":"D","size":"2","rfilename":"#1.zip"}`,
	} {
		content = strings.NewReplacer("D,", digest+",", "D;", digest+";", "D\t", digest+"\t", `D"`, digest+`"`).Replace(content)
		for _, name := range []string{"list.csv", "list.txt", "-"} {
			wantRows(t, input(t, name, content, Options{BaseURL: base}),
				base+`LICENSE {"md5":"`+digest+`","size":"007"}`, base+`%231.zip {"md5":"`+digest+`","size":"2"}`)
		}
	}
}

func TestNoRowOfAManifestIsTakenForAHeaderOrSplit(t *testing.T) {
	for content, want := range map[string][]string{
		"LICENSE\nkey\ndata.zip\nSmith, J.pdf":     {"LICENSE", "key", "data.zip", "Smith,%20J.pdf"},
		"My Documents\nfiles\nz.txt":               {"My%20Documents", "files", "z.txt"},
		"My Documents\npath\nz.txt":                {"My%20Documents", "path", "z.txt"},
		"files\nz.txt":                             {"files", "z.txt"},
		"path\nSmith, J.pdf\na;b.txt":              {"Smith,%20J.pdf", "a;b.txt"},
		"LICENSE,3\na.txt,4\nb.txt,5":              {`LICENSE {"column_2":"3"}`, `a.txt {"column_2":"4"}`, `b.txt {"column_2":"5"}`},
		"a.txt;0,5\nb.txt;1,5":                     {`a.txt {"column_2":"0,5"}`, `b.txt {"column_2":"1,5"}`},
		"name,path,home\na,t/a,http://b.test/\n":   {`t/a {"name":"a","home":"http://b.test/"}`},
		"key,image\n001,t/a.jpg\n":                 {`t/a.jpg {"key":"001"}`},
		"path\tnote\na.txt\t\"one\nb.txt\ttwo\"\n": {`a.txt {"note":"\"one"}`, `b.txt {"note":"two\""}`},
	} {
		for i := range want {
			want[i] = base + want[i]
		}
		for _, name := range []string{"list", "-"} {
			wantRows(t, input(t, name, content, Options{BaseURL: base}), want...)
		}
	}
}

func TestAFlagNamesTheHeaderOfATextList(t *testing.T) {
	wantRows(t, input(t, "list.txt", "files\nz.txt", Options{BaseURL: base, URLColumn: "files"}), base+"z.txt")
}

func TestWholeURLsAreReadAsWithoutABase(t *testing.T) {
	wantRows(t, input(t, "list", "http://b.test/a.jpg,w_1\nhttp://b.test/b,c", Options{BaseURL: base}), "http://b.test/a.jpg,w_1", "http://b.test/b,c")
	wantRows(t, input(t, "list", "url,filename\nhttp://b.test/a,a.txt\nb,b.txt", Options{BaseURL: base}),
		`http://b.test/a {"filename":"a.txt"}`, base+`b {"filename":"b.txt"}`)
}

func TestADoubtfulManifestIsRefused(t *testing.T) {
	for content, says := range map[string]string{
		"path,filename\ntrain,a.txt":          `"path", "filename" with --url-column`,
		"name,license_url\na,http://b.test/":  `"name", "license_url" with --url-column`,
		"path,url\na.txt,http://b.test/a":     `"path", "url" with --url-column`,
		"2024-01-01 10:00     12 a.txt":       "line 1 seems to hold more than a path",
		"id,size\n1,2":                        `"id", "size" with --url-column`,
		"a.png,b.png":                         "1, 2 with --url-column",
		"Datei,Art\na.txt,x\nb.txt,y":         `--url-column "Datei" if it is a header, or --url-column 1`,
		"LICENSE,file\na.txt,file\nb.md,file": "may be a header or a row",
		"Smith, J.pdf\nJones, K.pdf":          "--format text",
		"a.txt 12\nb.txt 13":                  "line 1 seems to hold more than a path",
		"a.txt  " + digest:                    "line 1 seems to hold more than a path",
		digest + "     12 a.txt":              "line 1 seems to hold more than a path",
	} {
		wantRefusal(t, input(t, "list", content, Options{BaseURL: base}), says)
	}
}

func TestAFileOfSumsIsATable(t *testing.T) {
	const signed = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n%\n-----BEGIN PGP SIGNATURE-----\n\nab/c\nd=\n=ef\n-----END PGP SIGNATURE-----\n"
	needed := []Needed{{Flag: "--name-column", Column: "path"}, {Flag: "--checksum-column", Column: "checksum"}}
	for _, content := range []string{
		digest + "  1 (a), b%20.zip\n", digest + " *1 (a), b%20.zip\r\n", "MD5 (1 (a), b%20.zip) = " + digest, "MD5(1 (a), b%20.zip)= " + digest,
		strings.Replace(signed, "%", digest+"  1 (a), b%20.zip", 1),
	} {
		for _, format := range []string{"", "text"} {
			wantRows(t, input(t, "-", content, Options{BaseURL: base, Format: format, Needed: needed}),
				base+`1%20%28a%29,%20b%2520.zip {"checksum":"`+digest+`","path":"1 (a), b%20.zip"}`)
		}
	}
	wantRows(t, input(t, "MD5SUMS", digest+" ./a\nTotal\n\\"+digest+`  t\\b`, Options{BaseURL: base}),
		base+`a {"checksum":"`+digest+`"}`, "line 2: the line is not a checksum and a path", base+`t/b {"checksum":"`+digest+`"}`)
	wantRefusal(t, input(t, "MD5SUMS", digest+"  a", Options{BaseURL: base, URLColumn: "checksum"}), "leave out --url-column")
}

func TestAPipedManifestIsReadAsItArrives(t *testing.T) {
	for _, start := range []string{"a.txt\n", "path,size\na.txt,1\n", digest + "  a.txt\n", `{"path":"a.txt"}` + "\n"} {
		pipe := io.MultiReader(strings.NewReader(start), readFunc(func() { t.Errorf("%q: it waits for more", start) }))
		err := Stream("-", pipe, Options{BaseURL: base}).Each(func(r Row) bool {
			if r.URL != base+"a.txt" {
				t.Errorf("%q: row = %+v", start, r)
			}
			return false
		})
		if err != nil {
			t.Error(err)
		}
	}
}

// readFunc is an empty reader that tells when it is read.
type readFunc func()

func (f readFunc) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func wantRefusal(t *testing.T, in Input, says string) {
	t.Helper()
	if rows, err := collect(in); err == nil || !strings.Contains(err.Error(), says) || len(rows) > 0 {
		t.Errorf("rows = %+v, error = %v; want only an error with %q", rows, err, says)
	}
}
