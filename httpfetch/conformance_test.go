package httpfetch_test

import (
	"testing"

	"github.com/urlflow/urlflow/core/fetchertest"
	"github.com/urlflow/urlflow/httpfetch"
)

func TestConformance(t *testing.T) {
	o := newOrigin(t, "h2")
	fetcher, err := httpfetch.New(o.config, httpfetch.NewPacer(httpfetch.Limits{}))
	if err != nil {
		t.Fatal(err)
	}
	defer fetcher.Close()
	if err := fetchertest.Test(fetchertest.Subject{
		Fetcher: fetcher,
		Pages:   map[string]string{o.URL + "/one": "/one", o.URL + "/redirect?to=/other": "/other"},
		Failing: []string{o.URL + "/missing", o.URL + "/short"},
		Hanging: o.URL + "/silent",
	}); err != nil {
		t.Error(err)
	}
}
