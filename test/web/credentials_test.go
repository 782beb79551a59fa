package web_test

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

const (
	account = "alice"
	secret  = "hunter2"
	login   = account + ":" + secret
)

func withLogin(login, url string) string { return strings.Replace(url, "://", "://"+login+"@", 1) }

func basic(login string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(login)) }

func wantNoSecret(t *testing.T, where, text string) {
	t.Helper()
	if strings.Contains(text, account) || strings.Contains(text, secret) || strings.Contains(text, basic(login)) {
		t.Errorf("credentials are in %s: %s", where, text)
	}
}

// wantHeader requires some request in the log, and that value in all.
func wantHeader(t *testing.T, log origin.Log, name, value string) {
	t.Helper()
	if len(log) == 0 {
		t.Errorf("no request to carry %s", name)
	}
	for _, request := range log {
		if got := strings.Join(request.Header.Values(name), "|"); got != value {
			t.Errorf("%s was sent %s: %q, want %q", request.URL, name, got, value)
		}
	}
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	t.Parallel()
	home, otherPort := origin.Start(t, 1, routes{}), origin.Start(t, 1, routes{})
	away := origin.StartOn(t, otherHost, routes{})
	base := withLogin(account+":p%40ss%3A"+secret, home.URLs[0])
	urls := []string{
		base + "/a", via(base, "/b"), via(base, home.URLs[0]+"/c"),
		via(base, otherPort.URLs[0]+"/d"), via(base, via(away.URLs[0], "/e")),
	}

	results := download(harness.New(t), urls,
		"--header", "X-Api-Key: "+secret, "--header", "Cookie: id="+secret, "--header", "Accept-Language: de, en;q=0.5")

	wantOutcome(t, results, "ok", urls...)
	own := home.Requests().Pages()
	wantHeader(t, own, "Authorization", basic(account+":p@ss:"+secret))
	wantHeader(t, own, "X-Api-Key", secret)
	wantHeader(t, own, "Cookie", "id="+secret)
	wantHeader(t, own, "Accept-Language", "de, en;q=0.5")
	for _, log := range []origin.Log{otherPort.Requests(), away.Requests()} {
		wantHeader(t, log, "Authorization", "")
		wantHeader(t, log, "Accept-Language", "de, en;q=0.5")
		wantNoSecret(t, "requests to another origin", fmt.Sprint(log))
	}
}

func TestCredentialsDoNotFollowRobotsElsewhere(t *testing.T) {
	t.Parallel()
	away := origin.StartOn(t, otherHost, routes{})
	home := origin.Start(t, 1, routes{robots: redirect(away.URLs[0] + robots)})
	urls := []string{withLogin(login, home.URLs[0])}

	wantOutcome(t, download(harness.New(t), urls, "--header", "X-Api-Key: "+secret), "ok", urls...)

	wantHeader(t, away.Requests(), "Authorization", "")
	wantHeader(t, away.Requests(), "X-Api-Key", "")
}

func TestHeaderReplacesTheDefault(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{})

	download(harness.New(t), farm.List(1), "--header", "accept:image/*", "--header", "User-Agent: mine/1", "--header", "X-A: 1", "--header", "X-A: b:2")

	log := farm.Requests().Pages()
	wantHeader(t, log, "Accept", "image/*")
	wantHeader(t, log, "User-Agent", "mine/1")
	wantHeader(t, log, "X-A", "1|b:2")
}

func TestBadHeaderIsRefusedWithoutShowingIt(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, routes{}), harness.New(t)
	for _, header := range []string{"Bearer " + secret, "Bad Name: " + secret, "X-Key: " + secret + "\r\nX-More: 1"} {
		wantNoSecret(t, "the message", user.Run(fetch("--header", header, farm.URLs[0])...).Expect(2, "header").Stderr)
	}
	wantPaths(t, farm.Requests())
}

// urlsWithLogin has a URL with credentials for each way to end.
func urlsWithLogin(t *testing.T) []string {
	t.Helper()
	site := routes{
		robots:      text(denyPrivate),
		"/failing":  reply(http.StatusInternalServerError, ""),
		"/short":    reply(http.StatusOK, "part", "Content-Length", "50"),
		"/garbled":  origin.Raw("not HTTP\r\n\r\n"),
		"/loop":     redirect("/loop"),
		"/relative": redirect("/b"),
	}
	farm := origin.Start(t, 1, site)
	base := withLogin(login, farm.URLs[0])
	site["/absolute"], site["/ftp"] = redirect(base+"/c"), redirect("ftp://"+hostPort(base))
	site["/bad-port"] = redirect(base + "x/")
	urls := []string{
		base, base + "/a.txt", base + "/private", base + "x/", "ftp://" + hostPort(base),
		withLogin(login, withHost(farm.URLs[0], name("unknown"))),
		withLogin(login, refusing(t, otherHost)),
		withLogin(login, origin.StartTLS(t, 1, routes{}).URLs[0]),
	}
	for path := range site {
		urls = append(urls, base+path)
	}
	return urls
}

func TestCredentialsAppearOnlyInTheURLAsGiven(t *testing.T) {
	t.Parallel()
	urls, user := urlsWithLogin(t), harness.New(t)

	p := user.Start(fetch("--verbose", "--metrics", "127.0.0.1:0", "--retries", "1", "--max-pause", "0s", "--dns", noNames(t).Addr,
		"--header", "X-Api-Key: "+secret, user.WriteList("urls.txt", urls), "-")...)
	p.Await("all results", func() bool { return user.Output("out").Count() == len(urls) })
	metricsURL := regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`).FindString(p.Stderr())
	metrics := newClient(t, httpfetch.Config{IgnoreRobots: true}).get(metricsURL).want(core.OK).Body
	p.CloseStdin()
	exit := p.Wait().Expect(0, "/a.txt")

	if !strings.Contains(metrics, "robots_denied") {
		t.Errorf("the metrics count no outcomes:\n%s", metrics)
	}
	wantNoSecret(t, "the metrics", metrics)
	wantNoSecret(t, "the messages", exit.Stdout+exit.Stderr)
	results := user.Output("out").OneEach(urls)
	if outcomes := countOutcomes(results); len(outcomes) < 9 {
		t.Errorf("only these outcomes were tried: %v", outcomes)
	}
	for _, result := range results {
		result.URL = ""
		wantNoSecret(t, "a result", fmt.Sprintf("%+v", result))
	}
	err := fs.WalkDir(os.DirFS(user.Path("out")), ".", func(path string, _ fs.DirEntry, err error) error {
		wantNoSecret(t, "a file name", path)
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestCredentialsAreNotLoggedOrArchived(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	c := newClient(t, httpfetch.Config{
		Retries: 1, Header: http.Header{"X-Api-Key": {secret}},
		Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})

	for _, url := range urlsWithLogin(t) {
		wantNoSecret(t, "an exchange", fmt.Sprintf("%+v", c.get(url).Exchange))
	}

	if log.Len() == 0 {
		t.Error("no retry was logged")
	}
	wantNoSecret(t, "the log", log.String())
}
