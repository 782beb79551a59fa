package replay_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/core"
)

// cases have records, and what /a is to give.
type cases map[string]struct {
	records []string
	want    string
}

// check plays each case from one file, and from a file for each record if spread is set.
func (cs cases) check(t *testing.T, spread bool) {
	for name, c := range cs {
		layouts := [][]string{{strings.Join(c.records, "")}}
		if spread {
			layouts = append(layouts, c.records)
		}
		for _, files := range layouts {
			f, err := open(t, files...)
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(t, f, "/a"); got != c.want {
				t.Errorf("%s, in %d files: %q, want %q", name, len(files), got, c.want)
			}
		}
	}
}

func of(records ...string) []string { return records }

func field(name, value string) string { return "WARC-" + name + ": " + value + "\r\n" }

func id(n string) string   { return field("Record-ID", "<urn:x:"+n+">") }
func link(n string) string { return field("Concurrent-To", "<urn:x:"+n+">") }

func ok(path, fields, body string) string {
	return rec("response", path, fields, "HTTP/1.1 200 OK\r\n\r\n"+body)
}

func request(method, fields string) string {
	return rec("request", "/a", fields, method+" /a HTTP/1.1\r\n\r\n")
}

func TestWhatIsNotTheWholeAnswerToAGETIsNeverOKAndHidesNothing(t *testing.T) {
	const gzipped, chunked = "200 OK\r\nContent-Encoding: gzip", "200 OK\r\nTransfer-Encoding: chunked"
	first := rec("response", "/a", id("s")+field("Segment-Number", "1"), "HTTP/1.1 200 OK\r\n\r\nhe")
	const long = "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n"
	bad := cases{
		"short":                      {of(response("/a", "200 OK\r\nContent-Length: 100", "hello")), "truncated 200"},
		"far too short":              {of(response("/a", gzipped+"\r\nContent-Length: 1000", "hello")), "truncated 200"},
		"short and decoded":          {of(response("/a", gzipped+"\r\nContent-Length: 9000", "hello")), "truncated 200"},
		"coded and empty":            {of(response("/a", gzipped+"\r\nContent-Length: 100", "")), "truncated 200"},
		"a cut coding":               {of(response("/a", gzipped, compress("hello, hello")[:15])), "truncated 200"},
		"cut chunks":                 {of(response("/a", chunked, "2\r\nhe\r\n")), "truncated 200"},
		"a part":                     {of(response("/a", "206 Part\r\nContent-Range: bytes 0-4/100", "hello")), "truncated 206"},
		"a part in a 200":            {of(response("/a", "200 OK\r\nContent-Range: bytes 0-4/100", "hello")), "truncated 200"},
		"a first segment":            {of(first), "truncated 200"},
		"a 304":                      {of(response("/a", "304 Not Modified", "")), "http_error 304"},
		"HEAD first":                 {of(request("HEAD", id("q")+link("r")), ok("/a", id("r"), "")), "bad_response 0"},
		"HEAD last":                  {of(ok("/a", id("r"), ""), request("HEAD", id("q")+link("r"))), "bad_response 0"},
		"HEAD named":                 {of(ok("/a", id("r")+link("q"), ""), ok("/b", "", "b"), request("HEAD", id("q"))), "bad_response 0"},
		"POST before":                {of(request("POST", ""), ok("/a", "", "thanks")), "bad_response 0"},
		"POST after":                 {of(ok("/a", "", "thanks"), request("POST", "")), "bad_response 0"},
		"a short original":           {of(ok("/b", sha1Of("hello"), "hello"), rec("revisit", "/a", sha1Of("hello"), long)), "truncated 200"},
		"an empty original":          {of(rec("response", "/b", sha1Of(""), "HTTP/1.1 302 F\r\nLocation: /x\r\nContent-Length: 0\r\n\r\n"), rec("revisit", "/a", sha1Of(""), long)), "truncated 200"},
		"a coded revisit of nothing": {of(ok("/b", sha1Of(""), ""), rec("revisit", "/a", sha1Of(""), long+"Content-Encoding: gzip\r\n")), "truncated 200"},
		"no chunk":                   {of(response("/a", chunked, "")), "truncated 200"},
		"a cut first chunk":          {of(response("/a", chunked, "1f4;a=b\r\nabc")), "truncated 200"},
		"POST, linked elsewhere":     {of(request("POST", ""), ok("/a", link("m"), "thanks"), rec("metadata", "/a", id("m"), "x: y")), "bad_response 0"},
		"POST far before":            {of(request("POST", ""), strings.Repeat(ok("/b", "", "b"), 1023), ok("/a", "", "thanks")), "bad_response 0"},
		"POST and OPTIONS":           {of(request("POST", ""), request("OPTIONS", ""), ok("/a", "", "thanks"), ok("/a", "", "")), "bad_response 0"},
		"a lost original":            {of(rec("revisit", "/a", sha1Of("lost"), "")), "bad_response 0"},
	}
	bad.check(t, false)
	for name, c := range bad {
		whole, gone := of(request("GET", ""), ok("/a", "", "whole")), of(request("GET", ""), response("/a", "410 Gone", ""))
		cases{
			name + " after a page":   {slices.Concat(whole, c.records), "whole"},
			name + " after an error": {slices.Concat(gone, c.records), "http_error 410"},
		}.check(t, false)
	}
}

func TestACaptureInDoubtCountsOnlyIfNoOtherDoes(t *testing.T) {
	const chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
	whole := ok("/a", "", "whole")
	for record, alone := range map[string]string{
		rec("response", "/a", "", chunked+"1f4"):              "1f4",
		rec("response", "/a", "", chunked+"1f4\nabc"):         "1f4\nabc",
		rec("response", "/a", "", chunked+"2024;x\r\n2025;y"): "2024;x\r\n2025;y",
		response("/a", "302 Found\r\nLocation: /a", ""):       "too_many_redirects 302",
		response("/a", "302 Found\r\nLocation: /login", ""):   "bad_response 302",
	} {
		cases{
			record + "alone":          {of(record), alone},
			record + "after a page":   {of(whole, record), "whole"},
			record + "after an error": {of(response("/a", "410 Gone", ""), record), "http_error 410"},
		}.check(t, false)
	}
	cases{
		"proved empty":    {of(whole, rec("response", "/a", sha1Of(""), chunked)), ""},
		"proved joined":   {of(whole, rec("response", "/a", sha1Of("123"), chunked+"123")), "123"},
		"a good redirect": {of(whole, response("/a", "302 F\r\nLocation: /b", ""), ok("/b", "", "b")), "b http://a/b"},
	}.check(t, false)
}

func TestAnAnswerIsReadAsInALiveRun(t *testing.T) {
	const gzipped, chunked = "200 OK\r\nContent-Encoding: gzip", "200 OK\r\nTransfer-Encoding: chunked"
	file := compress("a tar")
	more := func(number, fields, block string) string {
		return rec("continuation", "/a", field("Segment-Origin-ID", "<urn:x:s>")+field("Segment-Number", number)+fields, block)
	}
	first, last := rec("response", "/a", id("s")+field("Segment-Number", "1"), "HTTP/1.1 200 OK\r\n\r\nhe"), more("3", field("Segment-Total-Length", "24"), "o")
	cases{
		"stored decoded":        {of(response("/a", gzipped+"\r\nContent-Length: 29", "hello")), "hello"},
		"joined numbers":        {of(response("/a", chunked, "1\n2\n3")), "1\n2\n3"},
		"bare line feeds":       {of(response("/a", chunked, "2\nhe\n3\nllo\n0\n\n")), "hello"},
		"a whole part":          {of(response("/a", "206 Part\r\nContent-Range: bytes 0-4/5", "hello")), "hello"},
		"an odd head":           {of(rec("response", "/a", "", "HTTP/2 200\nno colon\nX : y\n\nhello")), "hello"},
		"a challenge":           {of(response("/a", "202 Accepted\r\nX-Amzn-Waf-Action: challenge", "wait")), "http_error 202"},
		"a 300":                 {of(response("/a", "300 Choices\r\nLocation: /b", ""), ok("/b", "", "b")), "http_error 300"},
		"a stray percent":       {of(response("/a", "302 Found\r\nLocation: /50%-off", ""), ok("/50%-off", "", "b")), "b http://a/50%-off"},
		"a cut redirect":        {of(rec("response", "/a", field("Truncated", "time"), "HTTP/1.1 301 M\r\nLocation: \\b\r\n\r\n"), ok("/b", "", "b")), "b http://a/b"},
		"a packed file":         {of(response("/a", "302 F\r\nLocation: x.tar.gz", ""), response("/x.tar.gz", gzipped, file)), file + " http://a/x.tar.gz"},
		"segments":              {of(last, first, more("2", "", "ll")), "hello"},
		"a missing segment":     {of(first, last), "truncated 200"},
		"answers first":         {of(ok("/a", "", "page") + request("GET", "") + ok("/a", "", "thanks") + request("POST", "")), "page"},
		"no request of its own": {of(ok("/a", "", "page") + strings.Repeat(request("POST", "")+ok("/a", "", "thanks"), 2)), "page"},
		"a POST beside it":      {of(ok("/a", id("r"), "page"), request("POST", link("other")), request("GET", link("r"))), "page"},
	}.check(t, true)
}

func TestEverySpellingFindsARecordAndTheExactOneFirst(t *testing.T) {
	f, err := open(t, ok("/1%7Cz", "", "1"), ok("/2|z", "", "2"), ok("/3?q=%7c%5B", "", "3"), ok("/4%25-off", "", "4"),
		ok("/5%2Fz", "", "5"), ok("/6|", "", "plain"), ok("/6%7C", "", "escaped"))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"/1|z": "1", "/2%7Cz": "2", "/3?q=|[": "3", "/4%-off": "4", "/5%2fz": "5", "/5/z": "bad_response 0", "/6|": "plain", "/6%7C": "escaped",
	} {
		if got := describe(t, f, path); got != want {
			t.Errorf("%s: %q, want %q", path, got, want)
		}
	}
}

func sha1Of(body string) string {
	sum := sha1.Sum([]byte(body))
	return field("Payload-Digest", "sha1:"+base32.StdEncoding.EncodeToString(sum[:]))
}

func TestARevisitFindsTheVersionThatItNames(t *testing.T) {
	const january, head = "2024-01-05T10:00:00.250Z", "HTTP/1.1 200 OK\r\n\r\n"
	old := ok("/b", id("old")+field("Date", january)+sha1Of("old"), "old")
	fresh := ok("/b", id("new")+field("Date", "2024-02-05T10:00:00Z")+sha1Of("new"), "new")
	toB := field("Refers-To-Target-URI", "<http://a/b>")
	at := func(date string) string { return toB + field("Refers-To-Date", date) }
	revisit := func(fields, block string) string { return rec("revisit", "/a", fields, block) }
	moved := "HTTP/1.1 302 Found\r\nLocation: /b\r\n\r\n"

	all := cases{}
	for name, c := range map[string]struct{ revisit, want string }{
		"date":             {revisit(at(january), head), "old"},
		"seconds":          {revisit(at("2024-01-05T10:00:00Z"), ""), "old"},
		"nanoseconds":      {revisit(at("2024-01-05T10:00:00.250000000Z"), ""), "old"},
		"another zone":     {revisit(at("2024-01-05T12:00:00+02:00"), ""), "old"},
		"a vague date":     {revisit(at("2024"), ""), "bad_response 0"},
		"another date":     {revisit(at("2023-01-05T10:00:00Z"), head), "bad_response 200"},
		"digest":           {revisit(toB+sha1Of("old"), head), "old"},
		"digest alone":     {revisit(sha1Of("old"), ""), "old"},
		"hex":              {revisit(field("Payload-Digest", fmt.Sprintf("SHA-1:%X", sha1.Sum([]byte("old")))), ""), "old"},
		"other algorithm":  {revisit(toB+field("Payload-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("old")))), ""), "old"},
		"another digest":   {revisit(at(january)+sha1Of("lost"), ""), "bad_response 0"},
		"id":               {revisit(field("Refers-To", "<urn:x:old>")+field("Truncated", "length"), head), "old"},
		"another id":       {revisit(toB+field("Refers-To", "<urn:x:lost>"), ""), "bad_response 0"},
		"a 304":            {revisit(at(january)+sha1Of(""), "HTTP/1.1 304 Not Modified\r\n"), "old"},
		"its own redirect": {revisit(sha1Of(""), moved), "new http://a/b"},
		"its own error":    {revisit(sha1Of("old"), "HTTP/1.1 404 Not Found\r\n\r\n"), "http_error 404"},
	} {
		after, before := all[name], all[name]
		after.records, after.want, before.records, before.want = of(old, fresh, c.revisit), c.want, of(c.revisit, old, fresh), c.want
		all[name], all[name+", first"] = after, before
	}
	all.check(t, true)

	cases{
		"itself":              {of(ok("/a", sha1Of("old"), "old"), ok("/a", sha1Of("new"), "new"), revisit(sha1Of("old"), head)), "old"},
		"a named redirect":    {of(rec("response", "/c", id("c"), moved), old, revisit(field("Refers-To", "urn:x:c"), "")), "old http://a/b"},
		"somebody's redirect": {of(rec("response", "/c", sha1Of(""), moved), old, revisit(sha1Of(""), "")), "bad_response 0"},
		"a chain":             {of(old, fresh, rec("revisit", "/c", id("c")+at(january), ""), revisit(field("Refers-To", "<urn:x:c>"), "")), "old"},
		"a circle":            {of(rec("revisit", "/b", field("Refers-To-Target-URI", "http://a/a"), ""), revisit(toB, "")), "bad_response 0"},
		"a coded original":    {of(rec("response", "/b", "", "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"+compress("old")), revisit(toB, head)), "old"},
		"a cut original":      {of(response("/b", "200 OK\r\nContent-Length: 9", "old"), revisit(toB, head)), "truncated 200"},
	}.check(t, true)
}

func TestWhatBecameOfARowBeatsWhatAChainMet(t *testing.T) {
	info := rec("warcinfo", "", "", "software: urlflow\r\n")
	failed := info + rec("metadata", "/a", "", "urlflow-outcome: timeout\r\nurlflow-error: it was silent\r\n")
	met, own := ok("/a", "Urlflow-Requested-URI: http://a/b\r\n", "met"), ok("/a", "", "own")
	answered := func(status string) string {
		return info + response("/a", status+" X", "") + rec("metadata", "/a", "", "urlflow-outcome: http_error\r\nurlflow-status: "+status+"\r\n")
	}
	toLost := info + rec("response", "/b", "Urlflow-Requested-URI: http://a/a\r\n", "HTTP/1.1 404 X\r\n\r\n") +
		rec("metadata", "/a", "", "urlflow-outcome: http_error\r\nurlflow-status: 404\r\n")
	cases{
		"gone since":           {of(info+own, answered("410")), "http_error 410"},
		"moved and lost since": {of(info+own, toLost), "http_error 404"},
		"gone, then silent":    {of(info+own, answered("410"), failed), "timeout 0"},
		"back again":           {of(answered("410"), info+own), "own"},
		"busy since":           {of(info+own, answered("503"), failed), "own"},
		"another tool's page":  {of(own, answered("410")), "own"},
		"a failure":            {of(failed, met), "timeout 0"},
		"a body":               {of(own, met), "own"},
		"no row":               {of(met), "met"},
		"done again":           {of(failed, own), "own"},
		"a later failure":      {of(own, failed), "own"},
		"within a chain":       {of(response("/a", "302 F\r\nLocation: /c", ""), strings.ReplaceAll(failed+met, "http://a/a", "http://a/c")), "met http://a/c"},
		"a range, ordered":     {of(info + response("/a", "206 Part\r\nContent-Range: bytes 0-4/100", "hello")), "hello"},
	}.check(t, true)
}

func TestHeadersOnlyGivesValidatorsAndReadsNoBody(t *testing.T) {
	f, err := open(t, response("/a", "200 OK\r\nETag: \"v1\"\r\nLast-Modified: "+strings.Repeat("x", 2000), "hello"))
	if err != nil {
		t.Fatal(err)
	}
	var body sink
	result, err := f.ProcessURL(t.Context(), core.Request{URL: "http://a/a", HeadersOnly: true, MaxBody: 1}, &body)
	if err != nil || result.Outcome != core.OK || result.ETag != `"v1"` || result.LastModified != "" || body.Len() > 0 {
		t.Errorf("got %+v, %v and the body %q", result, err, body.String())
	}
}

func TestOurOwnBodyIsGivenAsStoredIfItHasItsDigest(t *testing.T) {
	info, coded := rec("warcinfo", "", "", "software: urlflow\r\n"), compress("page")
	digest := field("Payload-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("page"))))
	cases{
		"sound":          {of(info, ok("/a", digest, "page")), "page"},
		"changed":        {of(info, ok("/a", digest, "pale")), "bad_response 200"},
		"another tool's": {of(ok("/a", digest, "pale")), "pale"},
		"not decoded":    {of(info, response("/a", "200 OK\r\nContent-Encoding: gzip", coded)), coded},
	}.check(t, false)
}

func TestACodingThatIsUndoneIsToldToTheStore(t *testing.T) {
	f, err := open(t, response("/a", "200 OK\r\nContent-Encoding: gzip", compress("page")))
	if err != nil {
		t.Fatal(err)
	}
	result, err := f.ProcessURL(t.Context(), core.Request{URL: "http://a/a"}, new(sink))
	if x := result.Exchange; err != nil || x.ResponseHeader["Content-Encoding"] != nil || !slices.Equal(x.Undone["Content-Encoding"], of("gzip")) {
		t.Errorf("got %+v, %v", x, err)
	}
}
