package outfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withFiles makes a working folder with these files, each of which holds "old".
func withFiles(t *testing.T, paths ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, path := range paths {
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte("old"), 0o600))
	}
}

func TestWhatARunKeepsIsRefusedByAnyName(t *testing.T) {
	withFiles(t, "out/results.jsonl", "out/.state/db/log", "out/tar/000000.tar", "out/mine/a.csv", "other/.state/version", "plain/results.jsonl")
	check(t, os.Symlink("out/results.jsonl", "link"))
	check(t, os.Symlink("out/mine", "inside"))
	check(t, os.Link("out/results.jsonl", "twin"))
	for name, refused := range map[string]bool{
		"out/results.jsonl": true, "out/status.json": true, "out/Status.JSON": true, "out/.state/db/log": true, "out/.state/new": true,
		"out/tar/000000.tar": true, "out/files": true, "link": true, "twin": true, "inside/../status.json": true, "other/results.jsonl": true,
		"out/results.csv": false, "out/mine/results.jsonl": false, "inside/a.csv": false, "plain/results.jsonl": false, "results.jsonl": false,
	} {
		if _, err := Find(name, "out"); refused != (err != nil) || refused && !strings.Contains(err.Error(), "would replace") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	withFiles(t, "private")
	check(t, os.Symlink("private", "link"))
	target, err := Find("link", "out")
	check(t, err)
	expect := func(when, want string) {
		if got, _ := os.ReadFile("private"); string(got) != want {
			t.Errorf("%s: the file holds %q", when, got)
		}
	}
	write := func(result error) error {
		return target.Write(func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			expect("while it is written", "old")
			return errors.Join(err, result)
		})
	}

	if err := write(io.ErrUnexpectedEOF); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	expect("after an error", "old")
	check(t, write(nil))
	expect("in the end", "new")

	info, err := os.Stat("private")
	check(t, err)
	if left, _ := os.ReadDir("."); len(left) != 2 || info.Mode().Perm() != 0o600 {
		t.Errorf("the folder has %v, and the file the mode %v", left, info.Mode())
	}
}
