//go:build unix

package local

import (
	"bytes"
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/internal/fake"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

// platter holds what a power loss would leave of a real folder: each file's
// contents and each directory's entries as of its last sync.
type platter struct {
	t  *testing.T
	mu sync.Mutex

	contents map[uint64][]byte
	entries  map[uint64]map[string]entry
}

type entry struct {
	inode uint64
	isDir bool
}

// identify keeps the file open, so that its inode is not given to another.
func (p *platter) identify(path string) (entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return entry{}, err
	}
	info, err := file.Stat()
	check(p.t, err)
	e := entry{info.Sys().(*syscall.Stat_t).Ino, info.IsDir()}
	if _, known := p.contents[e.inode]; known {
		return e, file.Close()
	}
	p.contents[e.inode] = nil
	p.t.Cleanup(func() { file.Close() })
	return e, nil
}

func (p *platter) sync(paths ...string) {
	for _, path := range paths {
		e, err := p.identify(path)
		check(p.t, err)
		if !e.isDir {
			p.contents[e.inode] = readFile(p.t, path)
			continue
		}
		names, err := os.ReadDir(path)
		check(p.t, err)
		p.entries[e.inode] = map[string]entry{}
		for _, name := range names {
			if child, err := p.identify(filepath.Join(path, name.Name())); err == nil {
				p.entries[e.inode][name.Name()] = child
			}
		}
	}
}

// image returns the files under a directory by path, and its directories as nil.
func (p *platter) image(dir uint64, prefix string, files map[string][]byte) map[string][]byte {
	for name, e := range p.entries[dir] {
		path := filepath.Join(prefix, name)
		if e.isDir {
			files[path] = nil
			p.image(e.inode, path, files)
		} else {
			files[path] = append([]byte{}, p.contents[e.inode]...)
		}
	}
	return files
}

type blackout struct {
	files map[string][]byte
	state *vfs.MemFS
}

// restore changes to a new folder with what was left, and returns a disk that does not fail.
func (b blackout) restore(t *testing.T) disk {
	t.Chdir(t.TempDir())
	for path, data := range b.files {
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if data != nil {
			check(t, os.WriteFile(path, data, 0o600))
		}
	}
	return disk{state: b.state, sync: func(...string) error { return nil }}
}

// failingDisk notes what a power loss before each sync would leave of the working folder.
type failingDisk struct {
	disk
	blackouts []blackout
}

func newFailingDisk(t *testing.T) *failingDisk {
	p := &platter{t: t, contents: map[uint64][]byte{}, entries: map[uint64]map[string]entry{}}
	root, err := p.identify(".")
	check(t, err)
	f, state, random := &failingDisk{}, vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 2))
	f.disk = disk{state: state, sync: func(paths ...string) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		survivors := vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random}
		f.blackouts = append(f.blackouts, blackout{p.image(root.inode, "", map[string][]byte{}), state.CrashClone(survivors)})
		p.sync(paths...)
		return nil
	}}
	return f
}

func runOn(t *testing.T, config Config, d disk, urls []string) {
	t.Helper()
	r, err := open(config, d)
	check(t, err)
	check(t, r.Run(t.Context(), listOf(urls...)))
	check(t, r.Close())
}

// The power fails just before each sync of three runs. The second retries the transient
// failures of the first, and the third redoes the others.
func TestNoPowerLossRecordsAResultWithoutItsBody(t *testing.T) {
	for _, kind := range []string{store.Files, store.Tar, store.WARC} {
		synctest.Test(t, func(t *testing.T) {
			urls := someURLs(2, 6)
			config := testConfig("out", func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
				time.Sleep(60 * time.Millisecond)
				if strings.HasSuffix(req.URL, "1.txt") {
					return core.Result{Outcome: core.Timeout}, nil
				}
				if strings.HasSuffix(req.URL, "2.txt") {
					return core.Result{Outcome: core.HTTPError, Status: 403}, nil
				}
				return fake.Echo(ctx, req, body)
			})
			config.Store, config.ShardSize, config.Settings = kind, 7<<10, []byte("first")

			t.Chdir(t.TempDir())
			failing := newFailingDisk(t)
			runOn(t, config, failing.disk, urls)
			config.Redo, config.Lanes.Fetcher = Redo{Transient: true}, fake.Fetcher(fake.Echo)
			runOn(t, config, failing.disk, urls)
			config.Redo, config.Settings = Redo{Selectors: []Selector{"403"}}, []byte("last")
			runOn(t, config, failing.disk, nil)
			check(t, failing.sync())

			for _, b := range failing.blackouts {
				mended := b.restore(t)
				wantBodies(t, b.files[filepath.Join("out", results.File)])
				if kept, _ := LastSettings("out"); len(b.files[filepath.Join("out", results.File)]) > 0 && string(kept) != "first" && string(kept) != "last" {
					t.Fatalf("%s: there are results, and the settings are %q", kind, kept)
				}
				config.Redo = Redo{}
				if runOn(t, config, mended, urls); len(readResults(t, "out")) != len(urls) {
					t.Fatalf("%s: a row that was being redone has lost its result", kind)
				}
				config.Redo = Redo{Transient: true, Selectors: []Selector{"4xx"}}
				runOn(t, config, mended, nil)
				if ok := wantBodies(t, readFile(t, "out", results.File)); ok != len(urls) || len(readResults(t, "out")) != ok {
					t.Fatalf("%s: %d of %d URLs are ok after a power loss", kind, ok, len(urls))
				}
			}
			if len(failing.blackouts) < 10 {
				t.Errorf("%s: only %d moments were tried", kind, len(failing.blackouts))
			}
		})
	}
}

// wantBodies checks that the body of each ok line is in "out", and counts those lines.
func wantBodies(t *testing.T, lines []byte) (ok int) {
	t.Helper()
	for text := range bytes.Lines(lines) {
		var line results.Line
		check(t, json.Unmarshal(text, &line))
		if line.Outcome != core.OK {
			continue
		}
		stored, want := readFile(t, "out", line.Path), line.URL
		if line.Offset != nil {
			stored = stored[*line.Offset:]
		}
		if strings.HasSuffix(line.Path, ".warc.gz") {
			member, err := gzip.NewReader(bytes.NewReader(stored))
			check(t, err)
			member.Multistream(false)
			var record bytes.Buffer
			_, err = record.ReadFrom(member)
			check(t, err)
			_, stored, _ = bytes.Cut(record.Bytes(), []byte("\r\n\r\n"))
		}
		if !bytes.HasPrefix(stored, []byte(want)) {
			t.Fatalf("the body of %s is not at %s", line.URL, line.Path)
		}
		ok++
	}
	return ok
}
