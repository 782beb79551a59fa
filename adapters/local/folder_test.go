package local

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/urlflow/urlflow/adapters/internal/fake"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/durable"
)

// outputs returns the files that a user sees in the folder.
func outputs(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, ".state") {
			files[path] = string(readFile(t, dir, path))
		}
		return err
	}))
	return files
}

func TestAFolderThatIsNotAsItWasLeftIsRefusedAndUntouched(t *testing.T) {
	edit := func(name string, change func(string) string) func(*Config) {
		return func(c *Config) {
			old, _ := os.ReadFile(filepath.Join(c.Dir, name))
			check(t, os.WriteFile(filepath.Join(c.Dir, name), []byte(change(string(old))), 0o600))
		}
	}
	halve := func(text string) string { return text[:len(text)/2] }
	extend := func(text string) string { return text + "mine\n" }
	for _, c := range []struct {
		want   string
		change func(*Config)
	}{
		{"format version 3", edit(".state/version", func(string) string { return "3\n" })},
		{"begun with --store tar", func(c *Config) { c.Store = store.Files }},
		{"results.jsonl has", edit(results.File, halve)},
		{"results.jsonl has 0 bytes", func(c *Config) { check(t, os.Remove(filepath.Join(c.Dir, results.File))) }},
		{"000000.tar has", edit("tar/000000.tar", halve)},
		{"000001.tar has", edit("tar/000001.tar", halve)},
		{"000001.tar is not as urlflow left it", edit("tar/000001.tar", extend)},
		{"000002.tar is not as urlflow left it", edit("tar/000002.tar", extend)},
		{"will not be overwritten", edit(results.File, extend)},
		{"will not be overwritten", edit(results.File, strings.ToUpper)},
		{"will not be overwritten", func(c *Config) { check(t, os.RemoveAll(layout(c.Dir).state())) }},
		{"will not be overwritten", func(c *Config) { check(t, os.RemoveAll(layout(c.Dir).database())) }},
	} {
		config := testConfig(t.TempDir(), fake.Echo)
		config.Store, config.ShardSize = store.Tar, 1
		mustRun(t, config, someURLs(1, 2)...)
		c.change(&config)
		before := outputs(t, config.Dir)
		_, err := runOnce(t.Context(), t, config, listOf(someURLs(1, 3)...))
		wantError(t, err, c.want)
		if !maps.Equal(before, outputs(t, config.Dir)) {
			t.Errorf("%s: the folder was changed", c.want)
		}
	}
}

func TestAnEditedAndReorderedListAddsOnlyItsNewRows(t *testing.T) {
	config, urls := testConfig(t.TempDir(), fake.Echo), someURLs(3, 10)
	mustRun(t, config, urls[:20]...)
	edited := slices.Clone(urls[5:])
	slices.Reverse(edited)
	if run := mustRun(t, config, edited...).Run; run.Done != 10 || run.Known != 15 {
		t.Errorf("totals = %+v", run)
	}
	wantEchoed(t, config.Dir, urls)
}

func TestAFullDiskStopsTheRunBlamesNoURLAndResumes(t *testing.T) {
	for _, part := range []string{"state", "files/", results.File} {
		var full atomic.Bool
		urls, memory := someURLs(3, 20), vfs.NewCrashableMem()
		config := testConfig(t.TempDir(), func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
			full.Store(true)
			return fake.Echo(ctx, req, body)
		})
		r, err := open(config, disk{
			state: errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
				if part == "state" && full.Load() && op.Kind == errorfs.OpFileWrite {
					return syscall.ENOSPC
				}
				return nil
			})),
			sync: func(paths ...string) error {
				if full.Load() && strings.Contains(filepath.ToSlash(strings.Join(paths, " ")), "/"+part) {
					return syscall.ENOSPC
				}
				return durable.Sync(paths...)
			},
		})
		check(t, err)
		wantError(t, errors.Join(r.Run(t.Context(), listOf(urls...)), r.Close()), "no space left")

		// The broken run has let go of its locks, so the same process can go on.
		r, err = open(config, disk{state: memory, sync: durable.Sync})
		check(t, err)
		check(t, errors.Join(r.Run(t.Context(), listOf(urls...)), r.Close()))
		wantEchoed(t, config.Dir, urls)
	}
}

// The fixture was stopped with two results, and three rows of a paused host queued.
// Every later release must go on from it; add a fixture for a new format, and keep this one.
func TestAFolderOfFormatVersion1Resumes(t *testing.T) {
	config := testConfig(t.TempDir(), fake.Echo)
	check(t, os.CopyFS(config.Dir, os.DirFS("testdata/version1")))
	config.Store, config.ShardSize = store.Tar, 1
	before := outputs(t, config.Dir)

	_, err := runOnce(t.Context(), t, config, nil)
	wantError(t, err, "never read to the end of the list")
	if run := mustRun(t, config, "http://done.test/1", "http://paused.test/2", "http://new.test/").Run; run.Known != 2 || run.Done != 1 {
		t.Errorf("totals = %+v", run)
	}

	if version := readFile(t, layout(config.Dir).version()); string(version) != "2\n" {
		t.Errorf("the folder now has the version %q", version)
	}
	after, lines := outputs(t, config.Dir), readResults(t, config.Dir)
	for _, name := range []string{results.File, "tar/000000.tar", "tar/000001.tar"} {
		if before[name] == "" || !strings.HasPrefix(after[name], before[name]) {
			t.Errorf("%s lost what it had", name)
		}
	}
	for url, line := range lines {
		if line.Outcome != core.OK || !strings.HasPrefix(after[line.Path][*line.Offset:], url) {
			t.Errorf("wrong result or body: %+v", line)
		}
	}
	if first := lines["http://paused.test/1"]; len(lines) != 6 || first.Attempts != 2 || string(first.Meta) != `{"id":9007199254740993}` {
		t.Errorf("%d results, among them %+v", len(lines), first)
	}
}

func TestAnotherToolsFilesAreNotEmptiedOut(t *testing.T) {
	config := testConfig(t.TempDir(), fake.Echo)
	theirs := filepath.Join(layout(config.Dir).temp(), "theirs")
	check(t, os.MkdirAll(theirs, 0o700))
	_, err := runOnce(t.Context(), t, config, nil)
	wantError(t, err, "will not be emptied")
	check(t, os.Remove(theirs))
}

func TestAnInterruptDoesNotWaitForASlowDiskAndTheFolderStillCloses(t *testing.T) {
	synctest.Test(t, interruptASlowCommit)
}

func interruptASlowCommit(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	var stall atomic.Bool
	diskReturns := make(chan struct{})
	config := testConfig(t.TempDir(), func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
		stall.Store(true)
		return fake.Echo(ctx, req, body)
	})
	r, err := open(config, disk{state: vfs.NewMem(), sync: func(...string) error {
		if stall.Load() {
			interrupt()
			<-diskReturns
			return syscall.EIO
		}
		return nil
	}})
	check(t, err)
	if err := errors.Join(r.Run(ctx, listOf("http://a.test/")), r.Close()); !errors.Is(err, context.Canceled) || !errors.Is(err, ErrCutShort) {
		t.Errorf("error = %v", err)
	}

	// The bubble would fail if a goroutine were left.
	close(diskReturns)
	synctest.Wait()
	lock, err := r.folder.takeLock()
	check(t, err)
	check(t, lock.Close())
	if readStatus(t, config.Dir).Error != ErrCutShort.Error() {
		t.Errorf("the status is %+v", readStatus(t, config.Dir))
	}
}
