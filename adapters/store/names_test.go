package store

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/urlflow/urlflow/adapters/results"
)

func nameOf(url string) string { return fileName(url, results.NewRowID(url, "")) }

func TestFileNamesStayRecognisable(t *testing.T) {
	for url, want := range map[string]string{
		"https://a.io/img/Cat.JPG?w=1#top": "Cat-ID.jpg",
		"https://a.io":                     "index-ID",
		"https://me:secret@a.io/":          "index-ID",
		"me:secret@a.io":                   "index-ID",
		"a.io/docs/":                       "docs-ID",
		"https://a.io/src-1.2.tar.gz":      "src-1.2-ID.tar.gz",
		"https://a.io/src.tar.zst":         "src-ID.tar.zst",
		"https://a.io/crawl-01.warc.gz":    "crawl-01-ID.warc.gz",
		"https://a.io/Scan.v2.NII.GZ":      "Scan.v2-ID.nii.gz",
		"https://a.io/rows.jsonl.zst":      "rows-ID.jsonl.zst",
		"https://a.io/patch-6.1.xz":        "patch-6.1-ID.xz",
		"https://a.io/jquery.min.js":       "jquery.min-ID.js",
		"https://a.io/%D0%BA%D0%BE%D1%82":  "кот-ID",
		"https://a.io/..%2F..%2Fetc%00.sh": "_.._etc_-ID.sh",
		"https://a.io/-rf":                 "rf-ID",
		"https://a.io/.bashrc":             "index-ID.bashrc",
		"https://a.io/CON.d.txt":           "_CON.d-ID.txt",
		"https://a.io/a.jsp;session=1":     "a-ID.jsp",
	} {
		if got := strings.Replace(nameOf(url), results.NewRowID(url, "").Short(), "ID", 1); got != want {
			t.Errorf("%s is named %s, want %s", url, got, want)
		}
	}
}

func TestNamesDifferWhereCaseIsIgnored(t *testing.T) {
	if a, b := nameOf("https://a.io/a.txt"), nameOf("https://a.io/A.txt"); strings.EqualFold(a, b) {
		t.Errorf("%s and %s are one file", a, b)
	}
}

// Stored results point to these names, and a resumed run must arrive at the same.
func TestNamesDoNotChangeBetweenReleases(t *testing.T) {
	if got := nameOf("https://a.io/a.txt"); got != "a-flxickdgvujeepkx.txt" {
		t.Errorf("name = %s", got)
	}
}

func FuzzNamesAreOneSafePathElement(f *testing.F) {
	for _, seed := range []string{"", "..", "::1", "a/b\\c", "https://a.io/\x00\xff\n", "a.io/" + strings.Repeat("я", 300) + ".html"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{nameOf(text), folderName(text)} {
			if !filepath.IsLocal(name) || len(name) > 255 || !utf8.ValidString(name) ||
				strings.ContainsAny(name, "/\\:*?\"<>| \x00\n") || strings.Trim(name, ".-") != name {
				t.Errorf("%q is named %q", text, name)
			}
		}
	})
}
