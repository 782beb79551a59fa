package e2e_test

import (
	"bufio"
	"compress/gzip"
	"net/textproto"
	"path"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
)

// recordOf returns the fields of the WARC record that a result names.
func recordOf(t *testing.T, out harness.Output, r harness.Result) textproto.MIMEHeader {
	t.Helper()
	member, err := gzip.NewReader(strings.NewReader(out.Read(r.Path)[r.Offset:]))
	if err != nil {
		t.Fatal(err)
	}
	head := textproto.NewReader(bufio.NewReader(member))
	_, _ = head.ReadLine() // the next read fails too
	fields, err := head.ReadMIMEHeader()
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

func TestSinceRevisitsNameTheFirstCapture(t *testing.T) {
	t.Parallel()
	site, user := newChangingSite(t), harness.New(t)
	want := map[string]string{"etag": "not_modified 304", "moved": "not_modified 304", "deaf": "not_modified 200"}
	list := site.list(user, want)
	run := func(out string, args ...string) harness.Output {
		user.Run(fetchInto(out, append(args, list)...)...).Expect(0)
		return user.Output(out)
	}
	first := run("first", "--store", "warc")
	captures := endings(t, first, map[string]string{"etag": "ok 200", "moved": "ok 200", "deaf": "ok 200"})
	run("files", "--since", "first")

	for _, step := range [][2]string{{"first", "second"}, {"second", "third"}, {"third", "fourth"}, {"files", "unknown"}} {
		out := run(step[1], "--since", step[0], "--store", "warc")
		for name, r := range endings(t, out, want) {
			revisit, capture := recordOf(t, out, r), recordOf(t, first, captures[name])
			if step[0] == "files" { // nothing there says where the body is
				capture.Del("WARC-Target-URI")
				capture.Del("WARC-Date")
			}
			profile := map[int]string{304: "server-not-modified", 200: "identical-payload-digest"}[r.Status]
			if revisit.Get("WARC-Type") != "revisit" || path.Base(revisit.Get("WARC-Profile")) != profile ||
				revisit.Get("WARC-Payload-Digest") != capture.Get("WARC-Payload-Digest") ||
				revisit.Get("WARC-Refers-To-Target-URI") != capture.Get("WARC-Target-URI") ||
				revisit.Get("WARC-Refers-To-Date") != capture.Get("WARC-Date") {
				t.Errorf("%s in %s is %v, for %v", name, step[1], revisit, capture)
			}
		}
	}
}
