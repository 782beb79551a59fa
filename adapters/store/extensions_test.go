package store

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/urlflow/urlflow/adapters/filetype"
	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/internal/durable"
)

func TestASamplesExtensionComesFromItsBytesThenItsLabelThenItsURL(t *testing.T) {
	const (
		jpeg, png, page      = "\xff\xd8\xff\xe0", "\x89PNG\r\n\x1a\n", "<html><h1>Not found</h1>"
		gzip, zip, something = "\x1f\x8b\x08\x00", "PK\x03\x04\x00\x00", "\x07\x01\x02\x03"
	)
	for _, c := range []struct{ body, label, name, want string }{
		{jpeg, "text/html", "a.php", ".jpg"},
		{png, "image/jpeg", "a.jpg", ".png"},
		{page, "image/jpeg", "a.jpg", ".html"},
		{"Not found", "image/jpeg", "a.jpg", ".txt"},
		{"", "image/jpeg", "a.jpg", ".txt"},
		{something, "image/jpeg", "a.jpg", ".bin"},
		{"words", "text/csv", "a.php", ".csv"},
		{"words", "text/plain", "a.md", ".txt"},
		{"words", "", "a.md", ".md"},
		{`{"a": 1}`, "", "a.php", ".json"},
		{`{"a": 1}`, "application/json", "a.jsonl", ".jsonl"},
		{something, "application/octet-stream", "a.npy", ".npy"},
		{something, "", "a", ".bin"},
		{zip, "application/zip", "a.npz", ".npz"},
		{zip, "", "a.jpg", ".zip"},
		{gzip, "", "a.nii.gz", ".nii.gz"},
		{gzip, "", "a.tar.zst", ".gz"},
		{"a,b", "", "a.csv.gz", ".txt"},
		{something, "", "a.pkl", ".bin"},
		{zip, "", "a.pt", ".bin"},
		{gzip, "", "a.pickle.gz", ".bin"},
	} {
		if got := sampleExtension(filetype.Identify([]byte(c.body), c.label), "https://a.test/"+c.name); got != c.want {
			t.Errorf("%q labelled %q at %s gets %s, want %s", c.body, c.label, c.name, got, c.want)
		}
	}
}

func TestAFileThatAKilledRunOfVersion1LeftIsRemoved(t *testing.T) {
	for _, body := range []*spool.Body{spool.Holding([]byte("new")), nil} {
		dir, line := t.TempDir(), &results.Line{URL: "https://a.test/rows.csv.gz", Host: "a.test"}
		left := filepath.Join(dir, Files, "a.test", "rows.csv-"+line.RowID().Short()+".gz")
		check(t, os.MkdirAll(filepath.Dir(left), 0o700))
		check(t, os.WriteFile(left, nil, 0o600))

		check(t, newFiles(Config{Dir: dir, Sync: durable.Sync}).Put(t.Context(), Item{Line: line, Body: body}))

		if _, err := os.Stat(left); err == nil || body != nil && line.Path != "files/a.test/rows-"+line.RowID().Short()+".csv.gz" {
			t.Errorf("the body is at %q, and the old file gives %v", line.Path, err)
		}
	}
}
