package e2e_test

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// contents has every file of a folder, those of its state too.
func contents(t *testing.T, out harness.Output) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(out.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = out.Read(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// paste gives a shell the command that ends a summary, and more after it.
func paste(t *testing.T, user *harness.User, summary harness.Exit, more string) harness.Exit {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("this needs a POSIX shell")
	}
	lines := strings.Split(strings.TrimSpace(summary.Stderr), "\n")
	shell := *user
	shell.Program = "sh"
	return shell.Run("-c", lines[len(lines)-1]+" "+more)
}

func TestAKilledRunGoesOnWithItsSettingsFromAnotherFolder(t *testing.T) {
	t.Parallel()
	gate := origin.NewGate(0)
	farm, user := origin.StartTLS(t, 1, gate), harness.New(t)
	authority, err := os.ReadFile(farm.CAFile)
	if err != nil {
		t.Fatal(err)
	}
	urls, out := farm.List(4), user.Output("out")
	p := user.Start(fetch(append(urls, "--ca-file", user.WriteFile("ca.pem", string(authority)), "--user-agent", "careful/1", "--store", "tar")...)...)
	p.Await("the rows to be queued", func() bool {
		status, _ := os.ReadFile(user.Path("out/status.json"))
		return strings.Contains(string(status), `"pending":4`) && !strings.Contains(string(status), "unread_inputs")
	})
	p.Signal(os.Kill)
	p.Wait()

	gate.Open()
	elsewhere := harness.New(t)
	elsewhere.Run("fetch", "--out", out.Dir, "--caption-column", "text").Expect(2, `--caption-column "text"`, "no such column")
	elsewhere.Run("fetch", "--out", out.Dir, "--rate", "1000").Expect(0, "Going on with the last run's settings: --allow-private --ca-file", "--user-agent careful/1")
	out.AllOK(urls, origin.Body)
	out.CheckStore("tar")
	for _, request := range farm.Requests() {
		if agent := request.Header.Get("User-Agent"); agent != "careful/1" {
			t.Errorf("%s was requested as %q", request.URL, agent)
		}
	}
	elsewhere.Run("fetch", "--out", out.Dir, "--store", "warc", "--rate", "7").Expect(2, "begun with --store tar")
	elsewhere.Run("fetch", "--out", out.Dir).Expect(0, "--rate 1000")

	// A run with input has only its own settings.
	elsewhere.Run("fetch", farm.URLs[0]+"/new", "--out", out.Dir, "--store", "tar").Expect(0, "blocked_address")
}

func TestASecretIsNeitherStoredNorPrintedNorSilentlyDropped(t *testing.T) {
	t.Parallel()
	const secret = "hush-7f3a"
	farm, user := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != secret+"-new" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		origin.Pages(0)(w, r)
	})), harness.New(t)
	urls, out := farm.List(2), user.Output("out")

	first := user.Run(fetch(append(urls, "--header", "X-Key: "+secret)...)...).Expect(0, "status 401", "give --header again")
	before := contents(t, out)
	refused := paste(t, user, first, "").Expect(2, "the last run had --header X-Key", "--forget header")
	paste(t, user, first, "--header 'Referer: x'").Expect(2, "--header X-Key")
	if !maps.Equal(before, contents(t, out)) {
		t.Error("the refused run changed the folder")
	}
	again := paste(t, user, first, "--header 'X-Key: "+secret+"-new'").Expect(0, "Queued 2 rows again for --redo 401")
	out.AllOK(urls, origin.Body)
	if all := fmt.Sprint(before, contents(t, out), first, refused, again); strings.Contains(all, secret) {
		t.Error("the secret was stored or printed")
	}

	user.Run("fetch", "--out", "out", "--forget", "header").Expect(0)
	user.Run("fetch", "--out", "out").Expect(0, "--rate 0")
}

func TestTheAdviceMendsTheCommonestFailureWhenPasted(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		failure string
		status  int
		flags   []string
	}{
		{"too_large", 0, []string{"--max-body", "8"}},
		{"blocked_address", 0, []string{"--allow-private=false"}},
		{"status 502", http.StatusBadGateway, nil},
	} {
		t.Run(c.failure, func(t *testing.T) {
			t.Parallel()
			var mended atomic.Bool
			farm, user := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if c.status != 0 && r.URL.Path != "/robots.txt" && !mended.Load() {
					w.WriteHeader(c.status)
					return
				}
				origin.Pages(0)(w, r)
			})), harness.New(t)
			const dir = "#it's $HOME; *"
			user.WriteFile("my settings.toml", "header = 'X-Key: hush'\nrate = 0.001\nallow_private = true\nretries = 0")
			urls := farm.List(2)
			first := user.Run(append([]string{"fetch", user.WriteList("urls.txt", urls), "--out", dir, "--config", "my settings.toml", "--rate", "0"}, c.flags...)...)
			first.Expect(0, "Commonest failure", c.failure)

			mended.Store(true)
			paste(t, user, first, "").Expect(0, "Queued 2 rows again")
			user.Output(dir).AllOK(urls, origin.Body)
			user.Output(dir).CheckFiles()
		})
	}
}

func TestTheAdviceListsRowsThatAskingAgainWouldNotMend(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, http.NotFoundHandler()), harness.New(t)
	urls := farm.List(2)
	user.Run(fetch(urls...)...).Expect(0)

	later := user.Run("fetch", "--out", "out").Expect(0, "2 of them with status 404")
	if listed := paste(t, user, later, "").Expect(0).Stdout; !strings.Contains(listed, urls[0]) || !strings.Contains(listed, urls[1]) {
		t.Errorf("it listed %q", listed)
	}
}

func TestRedoComesFromAVariableOrAFileAndCombinesWithNewInput(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	urls, out := farm.List(3), user.Output("out")
	user.Run(fetch("--store", "warc", "--max-body", "8", user.WriteList("urls.txt", []string{urls[0], urls[1], "ftp://a.test/"}))...).Expect(0, "too_large")

	user.Run("fetch", "--out", "out", "--config", user.WriteFile("redo.toml", `redo = [403, "5XX"]`)).Expect(0, "No result matches --redo 403 --redo 5xx")
	user.Env = append(user.Env, "URLFLOW_REDO=Too_Large,invalid_url")
	user.Run(fetch(append(urls, "--store", "warc")...)...).Expect(0, "Queued 2 rows again", "for want of a URL: 1 row", "Finished 3 URLs")

	for url, result := range out.OneEach(append(urls, "ftp://a.test/")) {
		if url != "ftp://a.test/" && (!result.Describes(origin.Body(url)) || result.Attempts != 1) {
			t.Errorf("got %+v", result)
		}
	}
	out.CheckStore("warc")
}

func TestACheckIsNotLostByNewInputOrATypo(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	urls, out := farm.List(2), user.Output("out")
	list := user.WriteFile("m.csv", "url,sha256\n"+urls[0]+","+strings.Repeat("0", 64)+"\n")
	user.Run(fetch(list, "--checksum-column", "sha256", "--retries", "0")...).Expect(0, "checksum_mismatch")
	kept := func() string {
		return out.Read("results.jsonl") + out.Read("status.json") + out.Read(".state/settings.json")
	}
	before := kept()

	redo := fetch(urls[1], "--redo", "checksum_mismatch", "--quiet")
	user.Run(redo...).Expect(2, "--checksum-column sha256", "--retries 0", "--forget checksum-column")
	user.Run(fetch(urls[1], "--forget", "nonsense")...).Expect(2, `--forget "nonsense"`)
	user.Run(fetch("--redo", "checksum_mismatch", "--checksum-column", "sha265")...).Expect(2, `"sha265"`, "no such column")
	if kept() != before {
		t.Error("a refused run changed the folder")
	}
	user.Run(fetch("--redo", "checksum_mismatch", "--checksum-column", "SHA256", "--fail")...).Expect(3)

	user.Run(append(redo, "--forget", "checksum-column")...).Expect(0, "WARN", "--retries 0", "give them again")
	out.AllOK(urls, origin.Body)
}

func TestNewInputDropsSettingsSilentlyWhereNoEarlierRowIsFetched(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	urls := farm.List(2)
	user.Run(fetch(urls[0], "--accept", "image/*")...).Expect(0, "rejected")
	if said := user.Run(fetch(urls[1], "--retry-failed", "--quiet")...).Expect(0).Stderr; said != "" {
		t.Errorf("it said %q", said)
	}
}

func TestAHarmlessHeaderIsCarried(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, http.NotFoundHandler()), harness.New(t)
	user.Run(fetch(farm.List(1)[0], "-H", "Accept-Language: de")...).Expect(0)
	user.Run("fetch", "--out", "out", "--redo", "404").Expect(0, "Queued 1 row")
	user.Run("fetch", "--out", "out", "--redo", "404", "-H", "From: me").Expect(0, "Queued 1 row")
	requests := farm.Requests()
	if last := requests[len(requests)-1].Header; last.Get("Accept-Language") != "de" || last.Get("From") != "me" {
		t.Errorf("the last request had %v", last)
	}
}

func TestASecretInTheBaseURLIsWarnedOf(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	run := user.Run(fetch(user.WriteFile("paths.txt", "a.txt\n"), "--base-url", farm.URLs[0]+"/?sig=hush", "--quiet")...).Expect(0, "--base-url", "--header")
	if strings.Contains(run.Stderr, "hush") {
		t.Errorf("it printed the secret: %s", run)
	}
}
