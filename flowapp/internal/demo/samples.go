package demo

import (
	"io"
	"net/http"
	"sync/atomic"
)

type sample struct {
	note    string
	paths   []string
	handler http.Handler
}

func samples() []sample {
	flaky := failingOnce("/prices.csv", func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) })
	throttling := failingOnce("/index.html", func(w http.ResponseWriter) {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	withRobots := pages()
	withRobots.Handle("/robots.txt", page("text/plain", "User-agent: *\nDisallow: /private/\n"))
	return []sample{
		{"redirects one page, and lacks another", []string{"/logo.svg", "/moved", "/missing.html"}, pages()},
		{"is flaky: one page fails at first, and is retried", []string{"/prices.csv", "/index.html"}, flaky},
		{"throttles: it asks for a pause of a second", []string{"/index.html", "/logo.svg", "/prices.csv"}, throttling},
		{"has a robots.txt that forbids one page", []string{"/index.html", "/prices.csv", "/private/notes.txt"}, withRobots},
	}
}

func pages() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/index.html", page("text/html", "<!doctype html>\n<title>Orchard</title>\n<h1>Apples and pears</h1>\n"))
	mux.Handle("/logo.svg", page("image/svg+xml",
		`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1" fill="green"/></svg>`))
	mux.Handle("/prices.csv", page("text/csv", "fruit,price\napple,0.40\npear,0.55\n"))
	mux.Handle("/moved", http.RedirectHandler("/index.html", http.StatusMovedPermanently))
	return mux
}

func page(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body) // the client has gone
	}
}

// failingOnce serves the pages, but answers the first request for path with fail.
func failingOnce(path string, fail func(http.ResponseWriter)) http.HandlerFunc {
	var failed atomic.Bool
	site := pages()
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == path && !failed.Swap(true) {
			fail(w)
			return
		}
		site.ServeHTTP(w, r)
	}
}
