package e2e_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestSamplesHaveCaptionsAndTheExtensionsOfTheirBytes(t *testing.T) {
	t.Parallel()
	large := "\x89PNG\r\n\x1a\n" + origin.Noise(1, 300_000)
	bodies := map[string]string{"/a.jpg": "\xff\xd8\xff\xe0", "/b.jpg": large, "/c.jpg": "<html>Gone", "/d.jpg": "Gone", "/e.jpg": `{"gone":1}`}
	site := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "image/jpeg")
		fmt.Fprint(w, bodies[r.URL.Path])
	})).URLs[0]
	user := harness.New(t)
	user.WriteList("list.jsonl", []string{
		`{"url":"` + site + `/a.jpg","TEXT":"A \"cat\"\nin Köln"}`, `{"url":"` + site + `/b.jpg","TEXT":null}`,
		`{"url":"` + site + `/c.jpg","TEXT":""}`, `{"url":"` + site + `/d.jpg","TEXT":7}`, `{"url":"` + site + `/e.jpg"}`,
	})
	captions := map[string]string{"/a.jpg": "A \"cat\"\nin Köln", "/d.jpg": "7"}

	for extension, want := range map[string]string{
		"": "jpg png html body.txt body.json", ".JPG": "jpg jpg jpg jpg jpg", "txt": strings.Repeat("body.txt ", 5), "json": strings.Repeat("body.json ", 5),
	} {
		user.Run("fetch", "list.jsonl", "--out", "out"+extension, "--allow-private", "--rate", "0", "--quiet",
			"--store", "tar", "--caption-column", "text", "--body-extension="+extension).Expect(0, "empty caption")
		out := user.Output("out" + extension)
		out.CheckStore("tar")
		members := out.Members()
		for name, content := range maps.Clone(members) {
			if key, rest, _ := strings.Cut(name, "."); rest == "json" {
				path := content[strings.Index(content, site)+len(site):][:len("/a.jpg")]
				caption, found := members[key+".txt"]
				if body := key + "." + strings.Fields(want)[path[1]-'a']; members[body] != bodies[path] || !found || caption != captions[path] {
					t.Errorf("with %q, %s is not %s with its caption, but has %q", extension, path, body, caption)
				}
			}
		}
		if len(members) != 3*len(bodies) {
			t.Errorf("with %q, the shards have %d files", extension, len(members))
		}
	}
}

func TestNamingThatDoesNotFitTheStoreIsRefused(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	fetch := func(args string) harness.Exit {
		return user.Run(append([]string{"fetch", "--fetcher", "describe"}, strings.Fields(args)...)...)
	}
	for args, want := range map[string]string{
		"--caption-column a":                "--caption-column needs --store tar",
		"--body-extension jpg --store warc": "--body-extension needs --store tar",
		"--name-column a --store none":      "--name-column needs --store files or tar",
		"--body-extension ../a --store tar": `--body-extension "../a"`,
		"--body-extension . --store tar":    `--body-extension "."`,
		"--body-extension a..b --store tar": `--body-extension "a..b"`,
	} {
		fetch("https://a.test --out out "+args).Expect(2, want)
	}
	if _, err := os.Stat(user.Path("out")); err == nil {
		t.Error("a folder was made")
	}

	// Without an input, the store is the folder's.
	for _, store := range []string{"tar", "warc"} {
		fetch("https://a.test --out " + store + " --store " + store).Expect(0)
	}
	fetch("--out tar --body-extension jpg").Expect(0)
	fetch("--out warc --name-column a").Expect(2, "--name-column needs --store files or tar")
}

func TestSamplesTakeTheirKeysFromAColumn(t *testing.T) {
	t.Parallel()
	site, user := origin.Start(t, 1, origin.Pages(0)).URLs[0], harness.New(t)
	fetch := func(names []string, flags ...string) harness.Exit {
		var rows []string
		for _, name := range names {
			rows = append(rows, fmt.Sprintf(`{"url":"%s/a.txt","id":%s}`, site, name))
		}
		args := []string{"fetch", user.WriteList("list.jsonl", rows), "--out", "out", "--store", "tar", "--allow-private", "--rate", "0", "--quiet"}
		return user.Run(append(args, flags...)...).Expect(0)
	}
	fetch([]string{"0"})
	usual, _, _ := strings.Cut(slices.Collect(maps.Keys(user.Output("out").Members()))[0], ".")
	long := strings.Repeat("я", 100)
	keys := map[string]string{
		`9007199254740993`: "9007199254740993", `"007"`: "007", `"cat.JPG"`: "cat", `"2301.07"`: "2301_07", `"a.b"`: "a_b",
		`"./v1.0/my dog.png"`: "v1.0/my dog", `".hidden"`: "_hidden", `"` + long + `"`: long,
	}
	if exit := fetch(slices.Collect(maps.Keys(keys)), "--name-column", "id"); exit.Stderr != "" {
		t.Errorf("good names gave: %s", exit.Stderr)
	}
	refused := []string{`"Cat.png"`, `"a_b"`, `"` + usual + `"`, `null`, `"../x"`, `"__meta__/x"`, `"\u001b[2J"`, `"` + long + long[:40] + `"`}
	if exit := fetch(refused, "--name-column", "id"); strings.Count(exit.Stderr, "is not used") != len(refused) || strings.Contains(exit.Stderr, "\x1b") {
		t.Errorf("bad names gave: %s", exit.Stderr)
	}

	user.Output("out").CheckStore("tar")
	members := user.Output("out").Members()
	for name, key := range keys {
		if !strings.Contains(members[key+".json"], `"id":`+name) {
			t.Errorf("%s does not have the key %s", name, key)
		}
	}
	if want := 2 * (1 + len(keys) + len(refused)); len(members) != want {
		t.Errorf("the shards have %d files, want %d", len(members), want)
	}
}
