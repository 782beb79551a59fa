package web_test

import (
	"testing"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestCAFileTrustsOnlyItsOwn(t *testing.T) {
	t.Parallel()
	trusted, stranger := origin.StartTLS(t, 1, routes{}), origin.StartTLS(t, 1, routes{})
	good := trusted.URLs[0] + "/a"
	bad := []string{stranger.URLs[0] + "/a", withHost(trusted.URLs[0], name("not.in.the.certificate")) + "/b"}

	results := download(harness.New(t), append(bad, good), "--ca-file", trusted.CAFile, "--dns", namesAt(t, firstHost).Addr)

	wantOutcome(t, results, "ok", good)
	wantOutcome(t, results, "tls_error", bad...)
	wantPaths(t, trusted.Requests(), robots, "/a")
	wantPaths(t, stranger.Requests())
}

func TestInsecureAcceptsAnyCertificate(t *testing.T) {
	t.Parallel()
	farm := origin.StartTLS(t, 1, routes{})
	urls := farm.List(1)

	wantOutcome(t, download(harness.New(t), urls), "tls_error", urls...)
	wantPaths(t, farm.Requests())

	wantOutcome(t, download(harness.New(t), urls, "--insecure"), "ok", urls...)
	wantPaths(t, farm.Requests(), robots, "/page0.txt")
}

func TestBadCAFileIsRefused(t *testing.T) {
	t.Parallel()
	farm, user := origin.StartTLS(t, 1, routes{}), harness.New(t)
	for _, file := range []string{"missing.pem", user.WriteFile("junk.pem", "no certificate")} {
		user.Run(fetch("--ca-file", file, farm.URLs[0])...).Expect(2, file)
	}
	wantPaths(t, farm.Requests())
}

func TestHTTPSToAPlainServerIsATLSError(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{})
	newClient(t, httpfetch.Config{}).get("https://" + hostPort(farm.URLs[0])).want(core.TLSError)
	wantPaths(t, farm.Requests())
}
