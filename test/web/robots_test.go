package web_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

const (
	robots       = "/robots.txt"
	denyPrivate  = "User-agent: *\nDisallow: /private\n"
	denyEveryone = "User-agent: *\nDisallow: /\n"
)

func TestRobotsIsFetchedOnceAndObeyed(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 3, routes{robots: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(100 * time.Millisecond) // URLs pile up behind it
		text(denyPrivate)(w, r)
	})})
	allowed, denied := farm.List(50), origin.List(farm.URLs[0]+"/private", 50)

	results := download(harness.New(t), slices.Concat(denied, allowed), "--host-concurrency", "16")

	wantOutcome(t, results, "ok", allowed...)
	wantOutcome(t, results, "robots_denied", denied...)
	for host, log := range farm.Requests().ByHost() {
		if log[0].Path != robots || len(log) != 51 || len(log.Pages()) != 50 {
			t.Errorf("%s was asked for %q, want robots.txt and then the 50 allowed pages", host, log.Paths())
		}
	}
}

func TestEachOriginOfAHostHasItsOwnRobots(t *testing.T) {
	t.Parallel()
	strict, open := origin.Start(t, 1, routes{robots: text(denyEveryone)}), origin.Start(t, 1, routes{})
	c := newClient(t, httpfetch.Config{})

	c.get(strict.URLs[0] + "/a").want(core.RobotsDenied)
	c.get(open.URLs[0] + "/a").want(core.OK)
	c.get(strict.URLs[0] + "/b").want(core.RobotsDenied)

	wantPaths(t, strict.Requests(), robots)
	wantPaths(t, open.Requests(), robots, "/a")
}

func TestIgnoreRobots(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{robots: text(denyEveryone)})
	urls := farm.List(1)

	wantOutcome(t, download(harness.New(t), urls, "--ignore-robots"), "ok", urls...)
	wantPaths(t, farm.Requests(), "/page0.txt")
}

func TestUserAgentSelectsTheRobotsGroup(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{robots: text(denyEveryone + "\nUser-agent: archiver\nDisallow: /page1\n")})
	urls := farm.List(2)

	results := download(harness.New(t), urls, "--user-agent", "Archiver/2.0 (a test)")

	wantOutcome(t, results, "ok", urls[0])
	wantOutcome(t, results, "robots_denied", urls[1])
	wantPaths(t, farm.Requests(), robots, "/page0.txt")
}

func TestRobotsIsReadHoweverItIsServed(t *testing.T) {
	t.Parallel()
	const comment = "# thirty-two bytes of a comment\n"
	almostTooLong := strings.Repeat(comment, 499<<10/len(comment)) + denyPrivate
	for name, handler := range map[string]http.Handler{
		"byte-order mark":     text("\ufeff" + denyPrivate),
		"CR":                  text(strings.ReplaceAll(denyPrivate, "\n", "\r")),
		"CRLF":                text(strings.ReplaceAll(denyPrivate, "\n", "\r\n")),
		"no last line ending": text(strings.TrimSpace(denyPrivate)),
		"gzip":                reply(http.StatusOK, gzipped(denyPrivate), "Content-Encoding", "gzip"),
		"redirected":          redirect("/rules"),
		"after a failure":     atFirst(1, reply(http.StatusInternalServerError, ""), text(denyPrivate)),
		"after a short body":  atFirst(1, reply(http.StatusOK, "User-agent: *\n", "Content-Length", "99"), text(denyPrivate)),
		"499 KiB":             text(almostTooLong),
		"rules past 500 KiB":  text(almostTooLong + strings.Repeat(comment, 64) + "Disallow: /\n"),
		"endless":             endless(http.StatusOK, denyPrivate, comment),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, routes{robots: handler, "/rules": text(denyPrivate)})
			c := newClient(t, httpfetch.Config{Retries: 1})
			c.maxBody = 100 // is for pages alone

			c.get(farm.URLs[0] + "/private/a").want(core.RobotsDenied)
			c.get(farm.URLs[0] + "/public").want(core.OK)

			if paths := farm.Requests().Paths(); slices.Contains(paths, "/private/a") || !slices.Contains(paths, "/public") {
				t.Errorf("the origin was asked for %q", paths)
			}
		})
	}
}

func TestRobotsClientErrorAllowsAll(t *testing.T) {
	t.Parallel()
	for _, status := range []int{400, 401, 403, 404, 410, 451} {
		farm := origin.Start(t, 1, routes{robots: reply(status, denyEveryone)})
		newClient(t, httpfetch.Config{Retries: 2}).get(farm.URLs[0] + "/a").want(core.OK).after(1)
		wantPaths(t, farm.Requests(), robots, "/a")
	}
}

func TestRobotsServerErrorAllowsNothing(t *testing.T) {
	t.Parallel()
	for _, status := range []int{429, 500, 501, 502, 503} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, routes{robots: reply(status, "")})
			for _, a := range newClient(t, httpfetch.Config{Retries: 2}).getAll(farm.List(20)) {
				a.want(core.RobotsUnreachable)
			}
			wantPaths(t, farm.Requests(), robots, robots, robots)
		})
	}
}

func TestRetryAfterOnRobots(t *testing.T) {
	t.Parallel()
	busy := reply(http.StatusServiceUnavailable, "", "Retry-After", "1")
	once := origin.StartOn(t, otherHost, routes{robots: atFirst(1, busy, text(denyPrivate))})
	always := origin.StartOn(t, thirdHost, routes{robots: busy})

	results := download(harness.New(t), slices.Concat(once.List(3), always.List(3)), "--retries", "1", "--max-pause", "3s")

	wantOutcome(t, results, "ok", once.List(3)...)
	// Its pauses and the patience with it end at the same time.
	if outcomes := countOutcomes(results); outcomes["robots_unreachable"]+outcomes["throttled"] != 3 {
		t.Errorf("got %v", outcomes)
	}
	wantSpaced(t, once.Requests()[:2], once.Requests()[0].Time, time.Second)
	wantSpaced(t, always.Requests(), always.Requests()[0].Time, time.Second)
	wantPaths(t, always.Requests().Pages())
}

func TestUnreachableHostIsNotBlamedOnRobots(t *testing.T) {
	t.Parallel()
	untrusted := origin.StartTLS(t, 1, routes{})
	c := newClient(t, httpfetch.Config{Retries: 1})

	c.get(withHost(untrusted.URLs[0], name("unknown")) + "/a").want(core.DNSError)
	c.get(untrusted.URLs[0] + "/a").want(core.TLSError)
	c.get(refusing(t, otherHost) + "/a").want(core.ConnectError)

	wantPaths(t, untrusted.Requests())
}

func TestCrawlDelay(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		delay, rate string
		pages       int
		want        time.Duration
	}{
		{"0.25", "0", 6, 250 * time.Millisecond},
		{"0.01", "4", 6, 250 * time.Millisecond}, // it never raises the rate
		{"5.5", "0", 2, 5500 * time.Millisecond}, // too long to wait out in memory
	} {
		t.Run(c.delay, func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, routes{robots: text("User-agent: *\nCrawl-delay: " + c.delay + "\n")})
			urls := farm.List(c.pages)

			results := download(harness.New(t), urls, "--rate", c.rate, "--retries", "0")

			wantOutcome(t, results, "ok", urls...)
			log := farm.Requests()
			if len(log) != 1+c.pages {
				t.Errorf("the origin was asked for %q", log.Paths())
			}
			wantSpaced(t, log.Pages(), log[0].Time, c.want)
		})
	}
}

func TestCrawlDelayPastMaxPauseIsThrottled(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{robots: text("User-agent: *\nCrawl-delay: 86400\n")})

	outcomes := countOutcomes(download(harness.New(t), farm.List(10)))

	if pages := len(farm.Requests().Pages()); pages > 1 || outcomes["ok"] != pages || outcomes["throttled"] != 10-pages {
		t.Errorf("%d pages were requested, with the outcomes %v", pages, outcomes)
	}
}
