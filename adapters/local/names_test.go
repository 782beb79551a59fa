//go:build unix

package local

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/urlflow/urlflow/adapters/internal/fake"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

// namedRow is a line of a list, whose URL is [pageURL].
func namedRow(page int, name string) string {
	quoted, _ := json.Marshal(name)
	return fmt.Sprintf(`{"url":%q,"name":%s}`, pageURL(page), quoted)
}

func pageURL(page int) string { return fmt.Sprintf("http://a.test/%d.txt", page) }

// usualName is that of the file of a [namedRow] whose name needs no escapes.
func usualName(page int, name string) string {
	return fmt.Sprintf("a.test/%d-%s.txt", page, results.NewRowID(pageURL(page), `{"name":"`+name+`"}`).Short())
}

// mirror is a folder that takes names from its lists.
type mirror struct {
	t        *testing.T
	config   Config
	disk     disk
	warnings bytes.Buffer
}

func newMirror(t *testing.T) *mirror {
	m := &mirror{t: t, config: testConfig(t.TempDir(), fake.Echo), disk: disk{state: vfs.NewMem(), sync: func(...string) error { return nil }}}
	m.config.Naming.NameColumn, m.config.Logger = "name", slog.New(slog.NewTextHandler(&m.warnings, nil))
	return m
}

func (m *mirror) run(rows ...string) { runOn(m.t, m.config, m.disk, rows) }

// runUntilKilled stops once bodies are written, and before they are committed.
func (m *mirror) runUntilKilled(rows ...string) {
	r, err := open(m.config, disk{state: m.disk.state, sync: func(...string) error {
		if len(bodiesIn(m.t, m.config.Dir)) > 0 {
			return syscall.EIO
		}
		return nil
	}})
	check(m.t, err)
	wantError(m.t, errors.Join(r.Run(m.t.Context(), listOf(rows...)), r.Close()), "cannot store a body")
}

func (m *mirror) path(name string) string { return filepath.Join(m.config.Dir, store.Files, name) }

// names returns each page's name, and requires the folder to have no other bodies.
func (m *mirror) names() map[string]string { return namesIn(m.t, m.config.Dir) }

func bodiesIn(t *testing.T, dir string) map[string]string {
	files := outputs(t, dir)
	maps.DeleteFunc(files, func(path, _ string) bool { return !strings.HasPrefix(path, "files/") })
	return files
}

func namesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	names, bodies := map[string]string{}, bodiesIn(t, dir)
	for url, line := range readResults(t, dir) {
		if line.Outcome != core.OK {
			continue
		}
		if bodies[line.Path] != url {
			t.Fatalf("the body of %s is not at %s", url, line.Path)
		}
		names[url] = strings.TrimPrefix(line.Path, "files/")
		delete(bodies, line.Path)
	}
	if len(bodies) > 0 {
		t.Fatalf("these belong to no result: %v", bodies)
	}
	return names
}

func TestOrdinaryNamesAreKeptAndUnsafeOnesAreNot(t *testing.T) {
	kept := []string{
		"a b.txt", "кот/猫.jpg", ".gitattributes", "./x/y", "x//z", "v1.2/a..b", "com/google/com10.jar", "console.log", "12:30?.csv", "-rf",
		"Dir/a", "dir/b", strings.Repeat("n", 255),
	}
	unsafe := []string{
		"", " ", ".", "..", "../up", "x/../../up", ".. /up", "/etc/x", `a\b`, "C:/x", "./c:x", "NUL", "x/aux.c", "COM1 .txt", "a\x00b", "\x1b[2Jx",
		"folder/", ".GIT/config", strings.Repeat("n", 256), strings.Repeat("d/", 32) + "x", strings.Repeat(strings.Repeat("d", 200)+"/", 5) + "x",
	}
	m, rows := newMirror(t), []string{}
	for i, name := range slices.Concat(kept, unsafe) {
		rows = append(rows, namedRow(i, name))
	}
	m.run(rows...)

	names := m.names()
	for i, name := range slices.Concat(kept, unsafe) {
		if got := names[pageURL(i)]; i < len(kept) && got != filepath.Clean(name) || i >= len(kept) && !strings.HasPrefix(got, fmt.Sprintf("a.test/%d-", i)) {
			t.Errorf("%q gives %q", name, got)
		}
	}
	if log := m.warnings.String(); strings.Count(log, "\n") != 11 || !strings.Contains(log, fmt.Sprint("all=", len(unsafe))) {
		t.Errorf("the warnings are:\n%s", log)
	}
}

func TestOfTwoNamesThatClashOnlyOneIsUsed(t *testing.T) {
	pairs := [][2]string{
		{"same", "./same"}, {"a", "a/b/c"}, {"b/c/d", "b"}, {"c", "C/d"}, {"d/e/f", "D/E"},
		{"Read/Me", "read/me"}, {"caf\u00e9", "cafe\u0301"}, {"\u00c9", "e\u0301"}, {"dot", "dot."},
	}
	var firsts, seconds []string
	for i, pair := range pairs {
		firsts, seconds = append(firsts, namedRow(2*i, pair[0])), append(seconds, namedRow(2*i+1, pair[1]))
	}
	for _, runs := range [][][]string{{firsts, seconds}, {seconds, firsts}, {slices.Concat(firsts, seconds)}} {
		m := newMirror(t)
		for _, rows := range runs {
			m.run(rows...)
		}
		names := m.names()
		for i, pair := range pairs {
			first, second := names[pageURL(2*i)], names[pageURL(2*i+1)]
			if (first == pair[0]) == (second == filepath.Clean(pair[1])) {
				t.Errorf("%q give %q and %q", pair, first, second)
			}
		}
		if got := strings.Count(m.warnings.String(), "it is taken by"); got != len(pairs) {
			t.Errorf("%d warnings:\n%s", got, &m.warnings)
		}
	}
}

func TestListedAndUsualNamesKeepOutOfEachOthersWay(t *testing.T) {
	usual := usualName(0, "")
	for _, name := range []string{usual, strings.ToUpper(usual), usual + "/x", "a.test", "A.Test"} {
		for _, listedFirst := range []bool{true, false} {
			m := newMirror(t)
			runs := []func(){
				func() { m.config.Naming.NameColumn = ""; m.run(namedRow(0, "")) },
				func() { m.config.Naming.NameColumn = "name"; m.run(namedRow(1, name)) },
			}
			if listedFirst {
				slices.Reverse(runs)
			}
			runs[0]()
			runs[1]()
			if names := m.names(); len(names) != 2 || (names[pageURL(1)] == name) != listedFirst || (names[pageURL(0)] == usual) == listedFirst {
				t.Errorf("%q, first: %t, gives %v", name, listedFirst, names)
			}
		}
	}
}

func TestTheUsersFilesAndLinksAreLeftAlone(t *testing.T) {
	m, outside := newMirror(t), t.TempDir()
	check(t, os.MkdirAll(m.path("empty"), 0o700))
	check(t, errors.Join(os.WriteFile(m.path("Early"), nil, 0o600), os.WriteFile(m.path("gone"), nil, 0o600)))
	m.run(namedRow(0, "first"))
	check(t, errors.Join(
		os.Remove(m.path("gone")), os.WriteFile(m.path("late"), nil, 0o600),
		os.Symlink(outside, m.path("link")), os.Symlink(filepath.Join(outside, "x"), m.path("dangling")),
	))

	taken := []string{"Early", "early", "late", "late/x", "link", "link/x", "dangling", "empty"}
	rows := []string{namedRow(1, "gone")}
	for i, name := range taken {
		rows = append(rows, namedRow(2+i, name))
	}
	m.run(rows...)

	if left, _ := os.ReadDir(outside); len(left) > 0 || len(readFile(t, m.path("Early")))+len(readFile(t, m.path("late"))) > 0 {
		t.Errorf("a file of the user's was written, or one of %v", left)
	}
	for _, name := range []string{"Early", "late", "link", "dangling"} {
		check(t, os.Remove(m.path(name)))
	}
	names := m.names()
	for i, name := range taken {
		if names[pageURL(2+i)] != usualName(2+i, name) || names[pageURL(1)] != "gone" {
			t.Errorf("with %q, the names are %v", name, names)
		}
	}
}

func TestANameThatIsTakenAfterItsClaimGivesTheUsualOne(t *testing.T) {
	m := newMirror(t)
	m.run(namedRow(0, "first"))
	fetched := false
	m.config.OnResult = func(string, core.Result) { fetched = true }
	m.disk.sync = func(...string) error {
		if !fetched {
			return nil
		}
		return os.MkdirAll(m.path("late"), 0o700)
	}
	m.run(namedRow(1, "late"))
	if got := m.names()[pageURL(1)]; got != usualName(1, "late") || !strings.Contains(m.warnings.String(), "taken") {
		t.Errorf("the name is %s, and the warnings are:\n%s", got, &m.warnings)
	}
}

func TestARowThatIsFetchedAgainFindsWhatItLeft(t *testing.T) {
	failing := fake.Fetcher(func(context.Context, core.Request, core.Sink) (core.Result, error) {
		return core.Result{Outcome: core.HTTPError, Status: 404}, nil
	})
	const name = "a/b"
	row := namedRow(0, name)

	t.Run("although another row comes first", func(t *testing.T) {
		m := newMirror(t)
		m.runUntilKilled(row)
		m.config.Lanes.Fetcher = fake.Fetcher(func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
			if req.URL == pageURL(0) && len(readFile(t, m.config.Dir, results.File)) == 0 {
				return core.Result{Deferral: &core.Deferral{Host: "a.test", Until: time.Now().Add(50 * time.Millisecond), Cause: core.Retry}}, nil
			}
			return fake.Echo(ctx, req, body)
		})
		m.run(namedRow(1, name), row)
		if names := m.names(); names[pageURL(0)] != name || names[pageURL(1)] != usualName(1, name) {
			t.Errorf("the names are %v", names)
		}
	})
	t.Run("and frees its name if it fails", func(t *testing.T) {
		m := newMirror(t)
		m.runUntilKilled(row)
		m.config.Lanes.Fetcher = failing
		m.run(row)
		m.config.Lanes.Fetcher = fake.Fetcher(fake.Echo)
		m.run(namedRow(1, "a"))
		if names := m.names(); len(names) != 1 || names[pageURL(1)] != "a" {
			t.Errorf("the names are %v", names)
		}
	})
	for columns, want := range map[[2]string]string{{"name", ""}: usualName(0, name), {"", "name"}: name} {
		t.Run(fmt.Sprintf("with the columns %q", columns), func(t *testing.T) {
			m := newMirror(t)
			m.config.Naming.NameColumn = columns[0]
			m.runUntilKilled(row)
			m.config.Naming.NameColumn = columns[1]
			m.run(row)
			if got := m.names()[pageURL(0)]; got != want {
				t.Errorf("the name is %s", got)
			}
		})
	}
}

// The power fails before each sync. The disk keeps only what was synced, or every body and
// only the state that was synced. Some rows fail afterwards.
func TestNoPowerLossLeavesANamedFileWithoutItsRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wanted := []string{"a/b/c", "d", "e/f", "g", "a/b/h", "i/j", "D", "e", "../k"}
		var rows []string
		for i, name := range wanted {
			rows = append(rows, namedRow(i, name))
		}
		config := testConfig("out", func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
			time.Sleep(150 * time.Millisecond)
			return fake.Echo(ctx, req, body)
		})
		config.Naming.NameColumn = "name"

		t.Chdir(t.TempDir())
		failing := newFailingDisk(t)
		sync := failing.sync
		failing.sync = func(paths ...string) error {
			err := sync(paths...)
			lucky := blackout{maps.Clone(failing.blackouts[len(failing.blackouts)-1].files), failing.state.(*vfs.MemFS).CrashClone(vfs.CrashCloneCfg{})}
			if bodies := bodiesIn(t, "out"); len(bodies) > 0 {
				for path, body := range bodies {
					lucky.files[filepath.Join("out", path)] = []byte(body)
				}
				failing.blackouts = append(failing.blackouts, lucky)
			}
			return err
		}
		runOn(t, config, failing.disk, rows[:6])
		runOn(t, config, failing.disk, rows)

		config.Lanes.Fetcher = fake.Fetcher(func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
			if req.URL == pageURL(3) || req.URL == pageURL(5) {
				return core.Result{Outcome: core.Timeout}, nil
			}
			return fake.Echo(ctx, req, body)
		})
		for _, b := range failing.blackouts {
			mended := b.restore(t)
			wantBodies(t, b.files[filepath.Join("out", results.File)])
			runOn(t, config, mended, rows[:6])
			runOn(t, config, mended, rows)
			names := namesIn(t, "out")
			for i, name := range wanted {
				if got, ok := names[pageURL(i)]; (ok || i != 3 && i != 5) && (got == name) != (i < 6) {
					t.Fatalf("after a power loss, %s gives %q", name, got)
				}
			}
		}
		if len(failing.blackouts) < 20 {
			t.Errorf("only %d moments were tried", len(failing.blackouts))
		}
	})
}
