package durable

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContents(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Fatalf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestALogKeepsOnlyWhatWasCommittedOrSynced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	check(t, os.WriteFile(path, []byte("one torn"), 0o600))
	log, err := OpenLog(path, 4, Sync)
	check(t, err)
	_, _ = io.WriteString(log, "two ")
	check(t, log.Sync())
	_, _ = io.WriteString(log, strings.Repeat("lost", 1<<20))
	check(t, log.Close())
	wantContents(t, path, "one two ")

	if _, err := OpenLog(path, 9, Sync); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("opening a short log: %v", err)
	}
}

func TestReplaceSyncsTheContentsBeforeTheyAreVisible(t *testing.T) {
	dir := t.TempDir()
	path, temp := filepath.Join(dir, "file"), filepath.Join(dir, "temp")
	check(t, os.WriteFile(path, []byte("old"), 0o600))
	var synced []string
	check(t, Replace(path, temp, []byte("new"), func(paths ...string) error {
		wantContents(t, path, []string{"old", "new"}[len(synced)])
		synced = append(synced, paths...)
		return Sync(paths...)
	}))
	if !slices.Equal(synced, []string{temp, dir}) {
		t.Errorf("synced %v", synced)
	}
}

func TestSyncReportsAMissingFile(t *testing.T) {
	for _, n := range []int{1, 100} {
		dir := t.TempDir()
		check(t, Sync(slices.Repeat([]string{dir}, n)...))
		if Sync(slices.Repeat([]string{filepath.Join(dir, "missing")}, n)...) == nil {
			t.Errorf("no error for %d missing files", n)
		}
	}
}
