package lists

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// folderOf makes the files in a new folder. Content that begins with "-> " makes a link.
func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(0, os.Symlink(target, path))
		} else {
			must(0, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	return dir
}

func noOutput(string) bool { return false }

// wantFolder compares the last parts of the rows' URLs, and returns what was passed over.
func wantFolder(t *testing.T, files map[string]string, options Options, want ...string) string {
	t.Helper()
	in, err := Folder(folderOf(t, files), options, noOutput)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, list := range in.Lists() {
		for _, row := range mustCollect(t, list) {
			got = append(got, filepath.Base(row.URL))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("rows = %q, want %q", got, want)
	}
	return in.PassedOver
}

type imageRow struct{ Image, Caption string }

func TestAFolderAsSparkWritesIt(t *testing.T) {
	passed := wantFolder(t, map[string]string{
		"lang=en/part-00001-x.snappy.parquet":      parquetOf(imageRow{"http://a.test/4", "x"}),
		"lang=en/part-00000-x.snappy.parquet":      parquetOf[imageRow](),
		"lang=en/.part-00000-x.snappy.parquet.crc": "crc\x00\x00\x00\x02\x00",
		"lang=de/part-00000-x.csv":                 "image,caption\n",
		"lang=de/part-00001-x.csv":                 "image,caption\nhttp://a.test/2,x\n",
		"lang=de/part-00002-x.csv":                 "http://a.test/3,x\n",
		"lang=fr/part-00000-x.json.gz":             gzipped(""),
		"lang=fr/part-00001-x.json.gz":             gzipped(`{"image":"http://a.test/5"}`),
		"_kind=a/part-00000":                       "http://a.test/1\n",
		"_temporary/0/part-00000":                  "http://a.test/unfinished\n",
		"_SUCCESS":                                 "",
		"_metadata":                                "PAR1\x15",
	}, Options{}, "1", "2", "3", "4", "5")
	if want := "_temporary (its name begins with _)"; passed != want {
		t.Errorf("passed over %q, want %q", passed, want)
	}
}

func TestAFolderAsHuggingFaceKeepsIt(t *testing.T) {
	passed := wantFolder(t, map[string]string{
		"blobs/ab": parquetOf(imageRow{"http://a.test/1", "x"}),
		"snapshots/r/data/train-00000-of-00001.parquet": "-> ../../../blobs/ab",
		"snapshots/r/data/up":                           "-> ..",
		"snapshots/r/.gitattributes":                    "*.parquet filter=lfs",
		"snapshots/r/README.md":                         "https://a.test/paper",
		"snapshots/r/dataset_info.json":                 `{"url":"https://a.test/home"}`,
	}, Options{}, "1")
	if want := "snapshots/r/data/up (a link to a folder above it), blobs/ab, snapshots/r/README.md, snapshots/r/dataset_info.json"; passed != want {
		t.Errorf("passed over %q, want %q", passed, want)
	}
}

func TestTheRowsOfTextAndJSONDecideWhetherItIsAList(t *testing.T) {
	files := map[string]string{
		"a.txt": "http://a.test/1.jpg", "b.json": `{"url":"http://a.test/2","n":1}`,
		"README.txt": "http://a.test/paper.pdf", "classes.txt": "cat\ndog", "notes.txt": "Taken from\nhttp://a.test/\nlast year",
		"about.json": `{"homepage":"http://a.test/","license":"http://a.test/mit"}`,
		"info.json":  `{"homepage":"http://a.test/","n":1}`, "stats.json": "{\n\"n\": 1\n}",
	}
	for _, options := range []Options{{}, {BaseURL: base}} {
		passed := wantFolder(t, files, options, "1.jpg", "2")
		for _, name := range []string{"README.txt", "classes.txt (most", "notes.txt (most", "info.json (it is one JSON object)", "stats.json (no line"} {
			if !strings.Contains(passed, name) {
				t.Errorf("no %q in %q", name, passed)
			}
		}
	}
}

func TestAPartOfJSONLinesMayLackAKeyThatAnotherHas(t *testing.T) {
	wantFolder(t, map[string]string{
		"part-0.json": `{"url":"http://a.test/1"}`, "part-1.json": `{"url":"http://a.test/2","name":"x"}`,
	}, needing("name"), "1", "2")
}

func TestAPartOfJSONLinesMayLackTheKeyOfURLs(t *testing.T) {
	files := map[string]string{"part-0.json": `{"page_url":"http://a.test/0"}`, "part-1.json": `{"image_url":"http://a.test/1"}`}
	const noURL = "."
	wantFolder(t, files, Options{URLColumn: "image_url"}, noURL, "1")
	if _, err := Folder(folderOf(t, files), Options{URLColumn: "link"}, noOutput); err == nil || !strings.Contains(err.Error(), `no column "link"`) {
		t.Errorf("with a key that no part has: error = %v", err)
	}
}

func TestTheSumsOfAFoldersPartsAreNoList(t *testing.T) {
	passed := wantFolder(t, map[string]string{"a.csv": "http://a.test/1", "md5.txt": digest + "  a.csv"}, Options{}, "1")
	if !strings.Contains(passed, "md5.txt (it is a file of checksums") {
		t.Errorf("passed over %q", passed)
	}
}

func TestOnlyAWholeStemNamesADocument(t *testing.T) {
	wantFolder(t, map[string]string{
		"AUTHORS.txt": "http://a.test/0", "authors_2020.txt": "http://a.test/1", "notice_urls.txt": "http://a.test/2",
	}, Options{}, "1", "2")
}

func TestAPartThatBeginsWithBlankRowsIsNotEmpty(t *testing.T) {
	wantFolder(t, map[string]string{"part-0.csv": "url,n\n" + strings.Repeat(",\n", sampleRows) + "http://a.test/1,x"}, Options{}, "1")
}

func TestAFolderOfEmptyPartsHasNoRows(t *testing.T) {
	wantFolder(t, map[string]string{"part-0.csv": "", "_SUCCESS": ""}, needing("name"))
}

func TestAFolderIsRefusedWithTheCause(t *testing.T) {
	const good = "url,name\nhttp://a.test/,x"
	for says, files := range map[string]map[string]string{
		"the folder has no lists":                {"_SUCCESS": ""},
		"it has only README.md, part-0.orc":      {"README.md": "http://a.test/", "part-0.orc": "ORC"},
		"b.parquet: its Parquet data is damaged": {"a.csv": good, "b.parquet": "PAR1\x15"},
		"b.csv: no such file":                    {"a.csv": good, "b.csv": "-> gone"},
		`b.txt: it has no column "name"`:         {"a.csv": good, "b.txt": "http://a.test/"},
		`part-1.json: it has no column "name"`:   {"part-0.json": "", "part-1.json": `{"url":"http://a.test/"}`},
		"b.json.gz: its gzip data is damaged":    {"a.csv": good, "b.json.gz": gzipped(`{"url":"http://a.test/"}`)[:20]},
		"b.json: several columns hold URLs":      {"a.csv": good, "b.json": `{"page_url":"http://a.test/","image_url":"http://a.test/"}`},
		"part-1.csv.bz2: it is compressed as":    {"a.csv": good, "part-1.csv.bz2": "BZh"},
		"part-2.snappy: it is compressed as":     {"a.csv": good, "part-2.snappy": "x"},
		"more than 16 folders deep":              {strings.Repeat("d/", maxFolderDepth+1) + "a.csv": good},
	} {
		if _, err := Folder(folderOf(t, files), needing("name"), noOutput); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("error = %v, want one with %q", err, says)
		}
	}
}
