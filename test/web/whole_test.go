package web_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func chunked(handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Transfer-Encoding", "chunked")
		handler.ServeHTTP(w, r)
	}
}

func TestPartIsOKOnlyIfAskedFor(t *testing.T) {
	t.Parallel()
	const file = "0123456789"
	ranged := func(status int, span, body string, headers ...string) http.Handler {
		return reply(status, body, append(headers, "Content-Range", span)...)
	}
	coded, multipart := gzipped(article()), reply(206, "--a--", "Content-Type", "multipart/byteranges; boundary=a")
	whole := func(body string) string { return fmt.Sprintf("bytes 0-%d/%d", len(body)-1, len(body)) }
	for name, c := range map[string]struct {
		asked string
		sent  http.Handler
		// want is empty if the result is truncated.
		want string
	}{
		"first":                     {sent: ranged(206, "bytes 0-3/10", "0123")},
		"middle":                    {sent: ranged(206, "bytes 4-5/10", "45")},
		"last":                      {sent: ranged(206, "bytes 8-9/10", "89")},
		"unknown total":             {sent: ranged(206, "bytes 0-9/*", file)},
		"multipart":                 {sent: multipart},
		"no range":                  {sent: reply(206, file)},
		"junk range":                {sent: ranged(206, "bytes 9-0/ten", file)},
		"short":                     {sent: ranged(206, whole(file), "0123")},
		"short, chunked":            {sent: chunked(ranged(206, whole(file), "0123"))},
		"short, closed":             {sent: origin.Raw("HTTP/1.1 206 Partial\r\nContent-Range: bytes 0-9/10\r\n\r\n0123")},
		"200, first":                {sent: ranged(200, "Bytes 0-3/10", "0123")},
		"200, unknown total":        {sent: ranged(200, "bytes 8-9/*", "89")},
		"200, multipart":            {sent: reply(200, "--a--", "Content-Type", "multipart/byteranges; boundary=a")},
		"200, no unit":              {sent: ranged(200, "0-3/10", "0123")},
		"some items":                {sent: ranged(206, "items 0-24/319", file)},
		"whole, no unit":            {sent: ranged(206, "0-9/10", file), want: file},
		"all items":                 {sent: ranged(206, "items 0-24/25", file), want: file},
		"200, items without a unit": {sent: ranged(200, "0-24/319", file), want: file},
		"whole":                     {sent: ranged(206, whole(file), file), want: file},
		"whole, coded":              {sent: ranged(206, whole(coded), coded, "Content-Encoding", "gzip"), want: article()},
		"whole, coded later":        {sent: ranged(206, whole(article()), coded, "Content-Encoding", "gzip"), want: article()},
		"200, stray range":          {sent: ranged(200, "bytes 0-3/10", file), want: file},
		"200, range of items":       {sent: ranged(200, "items 0-24/319", file), want: file},
		"asked":                     {"bytes=4-5", ranged(206, "bytes 4-5/10", "45"), "45"},
		"asked past the end":        {"bytes=8-99", ranged(206, "bytes 8-9/10", "89"), "89"},
		"asked for the end":         {"bytes=-2", ranged(206, "bytes 8-9/10", "89"), "89"},
		"asked for several":         {"bytes=0-1,4-5", multipart, "--a--"},
		"asked, coded":              {"bytes=0-19", ranged(206, "bytes 0-19/999", coded[:20], "Content-Encoding", "gzip"), coded[:20]},
		"asked, and ignored":        {"bytes=4-5", text(file), file},
		"asked for more":            {asked: "bytes=0-", sent: ranged(206, "bytes 0-3/10", "0123")},
		"asked, and cut short":      {asked: "bytes=0-3", sent: chunked(ranged(206, "bytes 0-3/10", "01"))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := httpfetch.Config{IgnoreRobots: true}
			if c.asked != "" {
				config.Header = http.Header{"Range": {c.asked}}
			}
			a := newClient(t, config).get(origin.Start(t, 1, c.sent).URLs[0])
			if c.want == "" {
				a.want(core.Truncated)
			} else {
				a.want(core.OK).with(c.want)
			}
		})
	}
}

func TestEmptyFileIsWholeInA206(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, reply(206, "", "Content-Range", "bytes 0--1/0"))
	newClient(t, httpfetch.Config{IgnoreRobots: true}).get(farm.URLs[0]).want(core.OK).with("")
}

func TestRangeExcusesNoPartWhereItWasNotSent(t *testing.T) {
	t.Parallel()
	other := origin.StartTLS(t, 1, reply(206, "0123", "Content-Range", "bytes 0-3/10"))
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Header: http.Header{"Range": {"bytes=0-3"}}, RootCAs: trust(t, other)})

	c.get(other.URLs[0]).want(core.OK).with("0123")
	c.get(via(origin.Start(t, 1, routes{}).URLs[0], other.URLs[0])).want(core.Truncated)
}

func TestBotChallengeIsAnError(t *testing.T) {
	t.Parallel()
	site := routes{
		"/empty":      reply(202, "", "x-amzn-waf-action", "challenge"),
		"/script":     reply(202, "<script></script>", "x-amzn-waf-action", "challenge"),
		"/captcha":    reply(200, "page", "x-amzn-waf-action", "CAPTCHA"),
		"/cloudflare": reply(203, "page", "cf-mitigated", "Challenge"),
		"/vercel":     reply(200, "page", "x-vercel-mitigated", "challenge"),
		"/siteground": reply(202, "page", "sg-captcha", "challenge"),
		robots:        reply(202, denyEveryone, "x-amzn-waf-action", "challenge"),
	}
	farm := origin.StartTLS(t, 1, site)
	c := newClient(t, httpfetch.Config{Retries: 2, RootCAs: trust(t, farm)})
	for path := range site {
		if a := c.get(farm.URLs[0] + path).want(core.HTTPError).after(1); !strings.Contains(a.Error, "bot challenge") {
			t.Errorf("got %+v", a.Result)
		}
	}
	c.get(origin.Start(t, 1, reply(202, "page", "x-amzn-waf-action", "allow")).URLs[0]).want(core.OK).with("page")
}

func TestPartOfRobotsAllowsNothing(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{robots: reply(206, denyEveryone[:14], "Content-Range", "bytes 0-13/26")})

	newClient(t, httpfetch.Config{Retries: 1}).get(farm.URLs[0] + "/a").want(core.RobotsUnreachable)
	wantPaths(t, farm.Requests(), robots, robots)
}

func TestPackedFileIsStoredAndReplayedAsItIs(t *testing.T) {
	t.Parallel()
	const page, generic = "<p>what the file holds, what the file holds", "application/octet-stream"
	gz, zst, br := gzipped(page), zstded(page), brotlied(page)
	cases := map[string]struct{ kind, label, sent, want string }{
		"/typed":         {"application/gzip", "gzip", gz, gz},
		"/old-type":      {"Application/X-GZIP; charset=binary", "x-gzip", gz, gz},
		"/a.tar.gz":      {"application/x-tar", "gzip", gz, gz},
		"/a.TGZ":         {generic, "gzip", gz, gz},
		"/a.svgz":        {"image/svg+xml", "gzip", gz, gz},
		"/a.json.gz":     {"application/json", "gzip", gz, gz},
		"/a.zst":         {generic, "zstd", zst, zst},
		"/a.br":          {generic, "br", br, br},
		"/twice.gz":      {"application/gzip", "gzip", gzipped(gz), gz},
		"/twice.br":      {generic, "br", brotlied(br), br},
		"/stacked.gz":    {generic, "gzip, br", brotlied(gz), gz},
		"/other.gz":      {generic, "zstd", zstded(gz), gz},
		"/page.gz":       {"text/html; charset=utf-8", "gzip", gz, page},
		"/about.gz":      {"application/json", "gzip", gz, page},
		"/not-packed.gz": {generic, "gzip", page, page},
		"/uol.com.br":    {"text/plain", "br", br, page},
		"/new.csv":       {"text/csv", "gzip", gz, page},
		"/a.tar":         {"application/x-tar", "gzip", gz, page},
	}
	site := routes{
		"/moved.gz": redirect("/blob"),
		"/blob":     reply(200, gz, "Content-Encoding", "gzip", "Content-Type", generic),
		"/attached": reply(200, gz, "Content-Encoding", "gzip", "Content-Disposition", `attachment; filename="a.gz"`),
	}
	site["/old.csv.gz"] = redirect("/new.csv")
	site["/unquoted"] = reply(200, gz, "Content-Encoding", "gzip", "Content-Disposition", "attachment; FileName=my file.tar.gz")
	want := map[string]string{"/old.csv.gz": page, "/unquoted": gz, "/blob?file=a.tar.gz&v=1": gz, "/moved.gz": gz, "/attached": gz, "/go?to=/a.tar.gz%3Fv=1": gz}
	for path, c := range cases {
		site[path], want[path] = reply(200, c.sent, "Content-Type", c.kind, "Content-Encoding", c.label), c.want
	}
	farm, user := origin.Start(t, 1, site), harness.New(t)
	var urls []string
	for path := range want {
		urls = append(urls, farm.URLs[0]+path)
	}

	stored := download(user, urls, "--store", "warc", "--ignore-robots")
	user.Run("fetch", "--out", "again", "--fetcher", "replay", "--replay", "out/warc", "urls.txt").Expect(0)
	replayed := user.Output("again").OneEach(urls)

	for path, body := range want {
		first, second := stored[farm.URLs[0]+path], replayed[farm.URLs[0]+path]
		if digest := fmt.Sprintf("%x", sha256.Sum256([]byte(body))); first.SHA256 != digest || second.SHA256 != digest {
			t.Errorf("%s: got %+v and then %+v, want %d bytes", path, first, second, len(body))
		}
	}
}

func TestDecodeKeepsPackedFilesAndParts(t *testing.T) {
	t.Parallel()
	gz := gzipped("page")
	for name, value := range map[string]string{"Content-Type": "application/gzip", "Content-Range": "bytes 0-27/999"} {
		body, err := httpfetch.Decode(strings.NewReader(gz), http.Header{"Content-Encoding": {"gzip"}, name: {value}}, 0)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(body); cmp.Or(err, body.Close()) != nil || string(got) != gz {
			t.Errorf("with %s: got %q, %v", name, got, err)
		}
	}
}

func TestDamagedCodingIsNotOK(t *testing.T) {
	t.Parallel()
	page := article()
	change := func(coded string, i int) string { return coded[:i] + string([]byte{^coded[i]}) + coded[i+1:] }
	gz, zlib := gzipped(page), zlibbed(page)
	bare := gz[:len(gz)-8]
	coded := func(label, body string, headers ...string) http.Handler {
		return chunked(reply(200, body, append(headers, "Content-Encoding", label)...))
	}
	for name, c := range map[string]struct {
		sent http.Handler
		want core.Outcome
	}{
		"gzip's signature":      {coded("gzip", change(gz, 0)), core.BadResponse},
		"zlib's header":         {coded("deflate", change(zlib, 1)), core.BadResponse},
		"zlib's checksum":       {coded("deflate", change(zlib, len(zlib)-1)), core.BadResponse},
		"brotli":                {coded("br", change(brotlied(page), 4)), core.BadResponse},
		"zstd's signature":      {coded("zstd", change(zstded(page), 3)), core.BadResponse},
		"packed file":           {coded("gzip", change(gz, len(gz)-6), "Content-Type", "application/gzip"), core.BadResponse},
		"packed file, cut":      {coded("gzip", bare, "Content-Type", "application/gzip"), core.Truncated},
		"no trailer, closed":    {origin.Raw("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + bare), core.Truncated},
		"no trailer, cut":       {reply(200, bare, "Content-Encoding", "gzip", "Content-Length", fmt.Sprint(len(gz))), core.Truncated},
		"no trailer, by length": {reply(200, bare, "Content-Encoding", "gzip", "Content-Length", fmt.Sprint(len(bare))), core.OK},
		"no trailer, chunked":   {coded("gzip", bare), core.OK},
		"no checksum in zlib":   {coded("deflate", zlib[:len(zlib)-4]), core.OK},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newClient(t, httpfetch.Config{IgnoreRobots: true}).get(origin.Start(t, 1, c.sent).URLs[0]).want(c.want)
			if c.want == core.OK {
				a.with(page)
			}
		})
	}
}

func TestRangeIsNotForRobots(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{robots: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(denyEveryone))
	})})
	newClient(t, httpfetch.Config{Header: http.Header{"Range": {"bytes=0-3"}}}).get(farm.URLs[0] + "/a").want(core.RobotsDenied)
}
