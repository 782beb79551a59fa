package lists

import (
	"strings"
	"testing"
)

const base = "http://a.test/set/"

func TestPathsAreResolvedUnderTheBase(t *testing.T) {
	for path, want := range map[string]string{
		"train/a.tar.gz":        base + "train/a.tar.gz",
		"./a":                   base + "a",
		"/a":                    "http://a.test/a",
		"../../a":               "http://a.test/a",
		"data.zip":              base + "data.zip",
		"example.com/README.md": base + "example.com/README.md",
		"my file é.txt":         base + "my%20file%20%C3%A9.txt",
		"a+b.txt":               base + "a%2Bb.txt",
		"100%.txt":              base + "100%25.txt",
		"no#1.txt":              base + "no%231.txt",
		"what?.txt":             base + "what%3F.txt",
		"at:12:30.txt":          base + "at:12:30.txt",
		`train\a.txt`:           base + "train/a.txt",
		"HTTPS://b.test/a b#c":  "HTTPS://b.test/a b#c",
		"s3://bucket/a":         "s3://bucket/a",
		"//b.test/x":            "http://b.test/x",
		`C:\data\a.txt`:         "line 2: the path is on a Windows drive or share, not under --base-url",
		`\\server\a.txt`:        "line 2: the path is on a Windows drive or share, not under --base-url",
	} {
		for _, first := range []string{"# a plain list", "path"} {
			wantRows(t, input(t, "list", first+"\n"+path, Options{BaseURL: base}), want)
		}
	}
}

func TestOnlyAColumnOfFilesIsTakenLiterally(t *testing.T) {
	const rows = "a%20b.txt\nget?id=3+4"
	for name, header := range map[string]string{"list": "", "list.csv": "url\n", "list.tsv": "href\n"} {
		wantRows(t, input(t, name, header+rows, Options{BaseURL: base}), base+"a%20b.txt", base+"get?id=3+4")
	}
	wantRows(t, input(t, "list", "path\n"+rows, Options{BaseURL: base}), base+"a%2520b.txt", base+"get%3Fid=3%2B4")
}

func TestTheBaseIsAFolderUnlessItIsNamedAsAList(t *testing.T) {
	for given, want := range map[string]string{
		"http://a.test":                     "http://a.test/x",
		"a.example.com/set":                 "https://a.example.com/set/x",
		"http://a.test/v1.0#files":          "http://a.test/v1.0/x",
		"http://a.test/my set":              "http://a.test/my%20set/x",
		"http://a.test/refs%2Fmain":         "http://a.test/refs%2Fmain/x",
		"http://a.test/set/manifest.csv.gz": base + "x",
		"http://a.test/set/SHA256SUMS":      base + "x",
		"http://a.test/set.parquet/":        "http://a.test/set.parquet/x",
	} {
		wantRows(t, input(t, "list", "x", Options{BaseURL: given}), want)
	}
}

func TestTheSecretsOfTheBaseStayWithItsHost(t *testing.T) {
	wantRows(t, input(t, "list", "a\n/b?v=2\n//b.test/c\nhttp://b.test/d\n.//b.test/e", Options{BaseURL: "https://me:pw@a.test/set?sig=s"}),
		"https://me:pw@a.test/set/a?sig=s", "https://me:pw@a.test/b?v=2&sig=s", "https://b.test/c", "http://b.test/d",
		"https://me:pw@a.test/set//b.test/e?sig=s")
}

func TestABadBaseIsRefusedWithoutItsPassword(t *testing.T) {
	for _, bad := range []string{"data/", "/data", "ftp://me:secret@a.test/", "http://", "http://me:secret/x@a.test/", "http://a.test:99999/", " "} {
		if err := (Options{BaseURL: bad}).Check(); err == nil || !strings.Contains(err.Error(), "--base-url") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: error = %v", bad, err)
		}
	}
}
