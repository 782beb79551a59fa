package httpfetch_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
)

type textSink struct{ strings.Builder }

func (s *textSink) Rewind() error { s.Reset(); return nil }

func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			fmt.Fprint(w, "User-agent: *\nDisallow: /private")
			return
		}
		fmt.Fprint(w, "Hello")
	}))
	defer site.Close()

	pacer := httpfetch.NewPacer(httpfetch.Limits{Rate: 20, HostConcurrency: 2, Concurrency: 100})
	fetcher, err := httpfetch.New(httpfetch.Config{Retries: 3, UserAgent: "my-tool/1.0", AllowPrivate: true}, pacer)
	if err != nil {
		log.Fatal(err)
	}
	defer fetcher.Close()

	for _, path := range []string{"/page", "/private"} {
		var body textSink
		result, err := fetcher.ProcessURL(context.Background(), core.Request{URL: site.URL + path, MaxBody: 1 << 20}, &body)
		fmt.Printf("%s %q %v\n", result.Outcome, body.String(), err)
	}
	// Output:
	// ok "Hello" <nil>
	// robots_denied "" <nil>
}

func ExampleHost() {
	fmt.Println(httpfetch.Host("HTTPS://Bücher.example.:8443/a"))
	// Output: xn--bcher-kva.example <nil>
}

func ExampleNormalize() {
	fmt.Println(httpfetch.Normalize("https://me:secret@Example.com:443/a/../b c#top"))
	// Output: https://example.com/b%20c <nil>
}
