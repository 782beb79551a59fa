package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/urlflow/urlflow/core/fetchertest"
	"github.com/urlflow/urlflow/httpfetch"
)

func TestConformance(t *testing.T) {
	pages := http.NewServeMux()
	pages.HandleFunc("/here", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "from the site") })
	pages.HandleFunc("/mirror", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "from the mirror") })
	pages.HandleFunc("/slow", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	site := httptest.NewServer(pages)
	defer site.Close()
	web, err := httpfetch.New(httpfetch.Config{AllowPrivate: true}, httpfetch.NewPacer(httpfetch.Limits{}))
	if err != nil {
		t.Fatal(err)
	}

	if err := fetchertest.Test(fetchertest.Subject{
		Fetcher: mirror{web, site.URL + "/mirror?url="},
		Pages:   map[string]string{site.URL + "/here": "from the site", site.URL + "/lost": "from the mirror"},
		Failing: []string{"ftp://example.com/"},
		Hanging: site.URL + "/slow",
	}); err != nil {
		t.Error(err)
	}
}
