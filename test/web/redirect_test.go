package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// redirectsTo returns a URL of each host of the farm that leads to a page of its own under target.
func redirectsTo(farm *origin.Farm, target string) []string {
	urls := origin.List(target, len(farm.URLs))
	for i, base := range farm.URLs {
		urls[i] = via(base, urls[i])
	}
	return urls
}

func TestHopObeysTheTargetsRate(t *testing.T) {
	t.Parallel()
	farm, cdn := origin.Start(t, 8, routes{}), origin.StartOn(t, otherHost, routes{})
	urls, user, began := redirectsTo(farm, cdn.URLs[0]), harness.New(t), time.Now()

	results := download(user, urls, "--host-rate", otherHost+"=4")

	for i, final := range cdn.List(len(urls)) {
		r := results[urls[i]]
		if r.Outcome != "ok" || r.FinalURL != final || withHost(farm.URLs[i], r.Host) != farm.URLs[i] || !r.Describes(origin.Body(final)) {
			t.Errorf("got %+v, want the page at %s under the URL and host as given", r, final)
		}
	}
	if log := cdn.Requests(); len(log) != len(urls)+1 {
		t.Errorf("the target was asked for %q", log.Paths())
	}
	wantSpaced(t, cdn.Requests(), began, 250*time.Millisecond)
}

func TestHopObeysTheTargetsRobots(t *testing.T) {
	t.Parallel()
	site := routes{robots: text(denyPrivate)}
	source, target := origin.Start(t, 1, site), origin.StartOn(t, otherHost, site)
	broken := origin.StartOn(t, thirdHost, routes{robots: reply(http.StatusInternalServerError, "")})
	c := newClient(t, httpfetch.Config{})

	c.get(via(source.URLs[0], "/private")).want(core.RobotsDenied)
	c.get(via(source.URLs[0], target.URLs[0]+"/private")).want(core.RobotsDenied)
	c.get(via(source.URLs[0], target.URLs[0]+"/public")).want(core.OK)
	c.get(via(source.URLs[0], broken.URLs[0]+"/public")).want(core.RobotsUnreachable)

	if paths := source.Requests().Paths(); slices.Contains(paths, "/private") {
		t.Errorf("the source was asked for %q", paths)
	}
	wantPaths(t, target.Requests(), robots, "/public")
	wantPaths(t, broken.Requests(), robots)
}

func TestTargetsPauseHoldsOnlyItsOwnURLs(t *testing.T) {
	t.Parallel()
	source := origin.Start(t, 1, routes{})
	brief := origin.StartOn(t, otherHost, atFirst(1, retryAfter("2"), routes{}))
	long := origin.StartOn(t, thirdHost, retryAfter("86400"))
	waits, givesUp := via(source.URLs[0], brief.URLs[0]+"/a"), via(source.URLs[0], long.URLs[0]+"/a")

	results := download(harness.New(t), append([]string{waits, givesUp}, source.List(20)...), "--ignore-robots")

	wantOutcome(t, results, "ok", append(source.List(20), waits)...)
	wantOutcome(t, results, "throttled", givesUp)
	wantPause(t, brief.Requests(), 2*time.Second)
	wantPaths(t, long.Requests(), "/a")
}

func TestSlowCDNIsNotFloodedAndStarvesNobody(t *testing.T) {
	t.Parallel()
	var inFlight gauge
	opened := make(chan struct{})
	cdn := origin.StartOn(t, otherHost, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != robots {
			inFlight.add(1)
			select {
			case <-opened:
			case <-r.Context().Done():
			}
			inFlight.add(-1)
		}
		routes{}.ServeHTTP(w, r)
	}))
	farm, bystander := origin.Start(t, 100, routes{}), origin.StartOn(t, thirdHost, routes{})
	urls, user := redirectsTo(farm, cdn.URLs[0]), harness.New(t)
	out := user.Output("out")

	p := user.Start(fetch("--concurrency", "8", user.WriteList("urls.txt", urls), "-")...)
	p.Await("all redirects", func() bool { return len(farm.Requests().Pages()) == len(urls) && inFlight.peak() >= 2 })
	p.Send(strings.Join(bystander.List(20), "\n") + "\n")
	p.Await("the other host's results", func() bool { return out.Count() == 20 })
	close(opened)
	p.CloseStdin()
	p.Wait().Expect(0)

	urls = append(urls, bystander.List(20)...)
	wantOutcome(t, out.OneEach(urls), "ok", urls...)
	if requests := len(cdn.Requests()); inFlight.peak() != 2 || requests != 101 {
		t.Errorf("the CDN had %d requests, %d at once; want 101, and 2 at once", requests, inFlight.peak())
	}
}

func TestChainsDoNotDeadlock(t *testing.T) {
	t.Parallel()
	for _, concurrency := range []string{"1", "512"} {
		t.Run(concurrency, func(t *testing.T) {
			t.Parallel()
			var farm *origin.Farm
			started := make(chan struct{})
			// Even the robots.txt of each host is kept by the other.
			farm = origin.Start(t, 2, routes{"/rules": text(denyPrivate), robots: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				<-started
				redirect(farm.URLs[1-slices.Index(farm.URLs, "http://"+r.Host)]+"/rules")(w, r)
			})})
			close(started)
			a, b := farm.URLs[0], farm.URLs[1]
			var urls []string
			for _, page := range origin.List("", 10) {
				urls = append(urls, via(a, via(b, a+page)), via(b, via(a, b+page)), via(a, via(a, page)))
			}

			results := download(harness.New(t), urls, "--host-concurrency", "1", "--concurrency", concurrency)

			wantOutcome(t, results, "ok", urls...)
			if got, want := len(farm.Requests()), 3*len(urls)+4; got != want {
				t.Errorf("%d requests, want %d", got, want)
			}
		})
	}
}

func TestCookiesLastForOneChain(t *testing.T) {
	t.Parallel()
	elsewhere := origin.StartOn(t, otherHost, routes{})
	farm := origin.Start(t, 1, routes{
		"/consent": reply(http.StatusFound, "", "Set-Cookie", "seen=yes; Path=/", "Location", via(elsewhere.URLs[0], "/nowhere")),
		"/login":   reply(http.StatusFound, "", "Set-Cookie", "seen=yes; Path=/", "Location", "/article"),
		"/article": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Cookie") == "seen=yes" {
				text("article")(w, r)
			} else {
				redirect("/login")(w, r)
			}
		}),
	})
	c := newClient(t, httpfetch.Config{IgnoreRobots: true})

	for range 2 {
		c.get(farm.URLs[0] + "/article").want(core.OK).with("article")
	}
	wantPaths(t, farm.Requests(), slices.Repeat([]string{"/article", "/login", "/article"}, 2)...)

	c.get(farm.URLs[0] + "/consent").want(core.OK)
	for _, request := range elsewhere.Requests() {
		if cookie := request.Header.Get("Cookie"); cookie != "" {
			t.Errorf("another host was sent the cookie %q", cookie)
		}
	}
}

func TestCookiesComeBackByteForByte(t *testing.T) {
	t.Parallel()
	site := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); query.Has("set") {
			w.Header()["Set-Cookie"] = query["set"]
			redirect("/")(w, r)
		} else {
			text(strings.Join(r.Header["Cookie"], "\n"))(w, r)
		}
	})
	farm := origin.Start(t, 1, site)
	setting := func(lines ...string) string { return farm.URLs[0] + "/?" + url.Values{"set": lines}.Encode() }

	c := newClient(t, httpfetch.Config{IgnoreRobots: true})
	for _, cookie := range []string{
		`consent={"ok":true}`, "city=Köln", "cart[id]=7", `a="b"`, `a="b`, `a=b, c d\e`, "a=\xff\xfe", "ü (1)=2", "bare", "a=", "a==b=",
	} {
		c.get(setting(cookie + "; Path=/")).want(core.OK).with(cookie)
	}

	c = newClient(t, httpfetch.Config{IgnoreRobots: true, Header: http.Header{"Cookie": {"own={1}; id=old", "more=2"}}})
	c.get(setting("id=new", "x=1", "y=2", "x=; Max-Age=0")).want(core.OK).with("own={1}; more=2; id=new; y=2")
}

func TestChainEndsAfterTenHops(t *testing.T) {
	t.Parallel()
	site := routes{"/loop": redirect("/loop")}
	statuses := []int{301, 302, 303, 307, 308}
	for left := 1; left <= 11; left++ {
		site[fmt.Sprint("/", left)] = reply(statuses[left%len(statuses)], "", "Location", fmt.Sprint("/", left-1))
	}
	for path, outcome := range map[string]core.Outcome{"/10": core.OK, "/11": core.TooManyRedirects, "/loop": core.TooManyRedirects} {
		farm := origin.Start(t, 1, site)
		newClient(t, httpfetch.Config{Retries: 2}).get(farm.URLs[0] + path).want(outcome).after(1)
		if log := farm.Requests().Pages(); len(log) != 11 {
			t.Errorf("the origin was asked for %q, want the URL and ten hops", log.Paths())
		}
	}
}
