package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/urlflow/urlflow/adapters/results"
)

func render(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func example(t *testing.T) *Report {
	return read(t,
		jsonl(t, success("a.test", noon(), 1000), success("a.test", noon(), 1500), failure("b.test", "it is gone")),
		jsonl(t, results.Status{
			UpdatedAt: noon(), Running: true, Done: 3, Pending: 1200, UnreadInputs: []string{"urls.txt"},
			Hosts: []results.HostLoad{
				{Host: "b.test", Pending: 200, PausedUntil: noon().Add(time.Hour)},
				{Host: "a.test", Pending: 1000, PausedUntil: noon().Add(-time.Hour)},
			},
		}))
}

func TestText(t *testing.T) {
	const want = `out: 3 results, 1 failed, 2KiB. Hosts: 2.
A run is going.

Outcomes                    results    share
  ok                              2    66.7%
  http_error                      1    33.3%

HTTP statuses               results    share
  200 OK                          2    66.7%
  404 Not Found                   1    33.3%

Slowest hosts                  mean  longest  results
  a.test                       1.2s     1.5s        2

Most failing hosts           failed  results    share
  b.test                          1        1     100%
      http://b.test/gone
      http_error: it is gone

Pending: 1,200 URLs
  and the rest of urls.txt, which has not been read to its end

Hosts that need longest     pending
  b.test                        200
      paused until 2026-03-01 13:00:00 UTC
  a.test                      1,000
`
	if got := render(t, example(t).WriteText); got != want {
		t.Errorf("got:\n%s", got)
	}
}

// Scripts depend on these names: add to them, but change none.
func TestJSON(t *testing.T) {
	const (
		sample = `{"url":"http://b.test/gone","outcome":"http_error","error":"it is gone"}`
		a      = `{"host":"a.test","results":2,"failed":0,"bytes":2048,"timed":2,"mean_ms":1250,"max_ms":1500}`
		b      = `{"host":"b.test","results":1,"failed":1,"bytes":0,"timed":0,"mean_ms":0,"max_ms":0,"sample":` + sample + `}`
		want   = `{"dir":"out","generated_at":"2026-03-01T12:00:00Z","state":"running","results":3,"failed":1,"bytes":2048,` +
			`"outcomes":[{"outcome":"ok","results":2},{"outcome":"http_error","results":1,"sample":` + sample + `}],` +
			`"statuses":[{"status":200,"results":2},{"status":404,"results":1}],` +
			`"pending":{"updated_at":"2026-03-01T12:00:00Z","rows":1200,"unread_inputs":["urls.txt"],` +
			`"hosts":[{"host":"b.test","rows":200,"paused_until":"2026-03-01T13:00:00Z"},{"host":"a.test","rows":1000}]},` +
			`"host_count":2,"hosts_approximate":false,"hosts":[` + a + `,` + b + `],"slowest_hosts":[` + a + `],"failing_hosts":[` + b + `],` +
			`"throughput":{"step_seconds":1,"intervals":[{"start":"2026-03-01T12:00:01Z","results":2,"failed":0,"bytes":2048}]},` +
			`"unreadable_lines":0,"notes":[]}`
	)
	var got bytes.Buffer
	if err := json.Compact(&got, []byte(render(t, example(t).WriteJSON))); err != nil || got.String() != want {
		t.Errorf("%v\n got %s\nwant %s", err, &got, want)
	}
}

func TestARunWithoutResults(t *testing.T) {
	r := read(t, "", jsonl(t, results.Status{UpdatedAt: noon()}))
	contains(t, render(t, r.WriteText), "0 results", "finished")
	contains(t, render(t, r.WriteHTML), "no results yet")
	if text := render(t, r.WriteJSON); strings.Contains(text, "null") {
		t.Errorf("a script could not loop over this:\n%s", text)
	}
}

func TestOthersTextStaysText(t *testing.T) {
	const markup = `"></td><img src=x>`
	const text = markup + "\x1b[2J\u009b\u202e\nnext"
	line := failure(text, text+" from http://user:secret@a.test/"+strings.Repeat("é", 5000))
	line.URL, line.Outcome = "http://user:secret@a.test/"+text, text
	r := read(t, jsonl(t, line), jsonl(t, results.Status{
		Done: 1, Pending: 1, UnreadInputs: []string{text, line.URL}, Hosts: []results.HostLoad{{Host: text, Pending: 1}},
	}))
	for _, write := range []func(io.Writer) error{r.WriteText, r.WriteJSON, r.WriteHTML} {
		got := render(t, write)
		contains(t, got, "img src=x", `\x1b[2J`)
		for _, unwanted := range []string{"\x1b", "\u009b", "\u202e", "\nnext", "secret", "\ufffd", strings.Repeat("é", maxText)} {
			if strings.Contains(got, unwanted) {
				t.Errorf("%q is in:\n%s", unwanted, got)
			}
		}
	}
	if slices.ContainsFunc(elements(t, r), func(e *html.Node) bool { return e.Data == "img" }) {
		t.Error("a server's text became an element")
	}
}

func TestThePolicyAllowsThePagesOwnStyleAndScriptOnly(t *testing.T) {
	var policy string
	hashes := map[string]string{}
	for _, e := range elements(t, example(t)) {
		for _, a := range e.Attr {
			if a.Key == "http-equiv" && a.Val == "Content-Security-Policy" {
				policy = e.Attr[1].Val
			}
			if a.Key == "src" || a.Key == "href" || a.Key == "style" || strings.HasPrefix(a.Key, "on") {
				t.Errorf("the policy would block %s of <%s>", a.Key, e.Data)
			}
		}
		if e.Data == "style" || e.Data == "script" {
			sum := sha256.Sum256([]byte(e.FirstChild.Data))
			hashes[e.Data] += "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
		}
	}
	contains(t, policy, "default-src 'none';", "style-src "+hashes["style"]+";", "script-src "+hashes["script"]+";")
}

func elements(t *testing.T, r *Report) (found []*html.Node) {
	t.Helper()
	document, err := html.Parse(strings.NewReader(render(t, r.WriteHTML)))
	if err != nil {
		t.Fatal(err)
	}
	for node := range document.Descendants() {
		if node.Type == html.ElementNode {
			found = append(found, node)
		}
	}
	return found
}
