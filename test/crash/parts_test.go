package crash_test

import (
	"crypto/md5" //nolint:gosec // a list's checksum
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

const largeSize = 6 << 20

// stopAtThreeQuarters starts a download whose file stalls there, and stops it with a signal.
func stopAtThreeQuarters(t *testing.T, user *harness.User, command []string, signal os.Signal) {
	t.Helper()
	p := user.Start(command...)
	p.Await("the progress line", func() bool { return strings.Contains(p.Stderr(), "large.iso 75% of 6MiB") })
	p.Signal(signal)
	p.Wait()
	if len(parts(user)) == 0 {
		t.Fatal("no part was kept")
	}
}

func parts(user *harness.User) []string {
	paths, _ := filepath.Glob(user.Path("out/.state/partial/*"))
	return paths
}

func TestALargeFileGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	content, other := origin.Noise(1, largeSize), origin.Noise(2, largeSize)
	damage := func(t *testing.T, user *harness.User, _ *origin.File) {
		// The shorter name is that of the bytes.
		if err := os.WriteFile(parts(user)[0], make([]byte, largeSize*3/4), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	replace := func(_ *testing.T, _ *harness.User, file *origin.File) { file.Replace(other) }
	for name, c := range map[string]struct {
		store   string
		signal  os.Signal
		between func(*testing.T, *harness.User, *origin.File)
		want    string
		maxCost float64
	}{
		"files":                   {"files", os.Kill, nil, content, 1.1},
		"tar":                     {"tar", os.Kill, nil, content, 1.1},
		"warc":                    {"warc", os.Kill, nil, content, 1.1},
		"none":                    {"none", os.Kill, nil, content, 1.1},
		"interrupted":             {"files", os.Interrupt, nil, content, 1},
		"lost with the power":     {"files", os.Kill, damage, content, 1.75},
		"replaced on the server":  {"files", os.Kill, replace, other, 1.75},
		"replaced, with no store": {"none", os.Kill, replace, other, 1.75},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, user := origin.NewFile(content, origin.Break{At: largeSize * 3 / 4, Stall: true}), harness.New(t)
			urls := []string{origin.Start(t, 1, file).URLs[0] + "/large.iso"}
			list := user.WriteFile("list.csv", fmt.Sprintf("url,md5\n%s,%x\n", urls[0], md5.Sum([]byte(c.want)))) //nolint:gosec // see above
			command := []string{"fetch", list, "--out", "out", "--allow-private", "--store", c.store, "--checksum-column", "md5", "--retries", "0"}
			stopAtThreeQuarters(t, user, command, c.signal)
			if c.between != nil {
				c.between(t, user, file)
			}
			user.Run(command...).Expect(0)

			out := user.Output("out")
			out.AllOK(urls, func(string) string { return c.want })
			if out.CheckStore(c.store); file.Cost() > c.maxCost || len(parts(user)) > 0 {
				t.Errorf("it cost %.2f times its size, and left %q", file.Cost(), parts(user))
			}
		})
	}
}

func TestAPartGoesWhenItsURLEnds(t *testing.T) {
	t.Parallel()
	var gone atomic.Bool
	file, gate := origin.NewFile(origin.Noise(1, largeSize), origin.Break{At: largeSize * 3 / 4, Stall: true}), origin.NewGate(0)
	url := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gone.Load() {
			http.NotFound(w, r)
			return
		}
		file.ServeHTTP(w, r)
	})).URLs[0] + "/large.iso"
	user, command := harness.New(t), []string{"fetch", url, origin.Start(t, 1, gate).URLs[0] + "/slow", "--out", "out", "--allow-private"}
	stopAtThreeQuarters(t, user, command, os.Kill)

	gone.Store(true)
	p := user.Start(command...)
	p.Await("the 404", func() bool { return user.Output("out").Count() == 1 })
	if left := parts(user); len(left) > 0 {
		t.Errorf("while the run goes on, %q are left", left)
	}
	gate.Open()
	p.Wait().Expect(0)
}
