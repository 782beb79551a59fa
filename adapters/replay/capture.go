package replay

import (
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/warcfield"
)

// capture is a record whose fields have been understood.
type capture struct {
	record
	place place
	kind  string
	// url is its target, and requested the URL that redirects led there from. Each is
	// normalised, and empty unless it is an http or https URL.
	url, requested string
}

func (f *Fetcher) captureOf(r record) *capture {
	return &capture{
		record: r, kind: strings.ToLower(r.header.Get("WARC-Type")),
		url: f.urlIn(r, "WARC-Target-URI"), requested: f.urlIn(r, warcfield.RequestedURI),
	}
}

func (f *Fetcher) urlIn(r record, field string) string {
	text := bare(r.header.Get(field))
	if scheme, _, _ := strings.Cut(text, ":"); !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return ""
	}
	url, _ := f.config.Normalize(text) // nobody can ask for one that is invalid
	return url
}

// bare drops the brackets that writers put around a URI, or do not.
func bare(uri string) string {
	if inner, ok := strings.CutPrefix(uri, "<"); ok {
		return strings.TrimSuffix(inner, ">")
	}
	return uri
}

func (c *capture) id() string     { return bare(c.header.Get("WARC-Record-ID")) }
func (c *capture) digest() digest { return parseDigest(c.header.Get("WARC-Payload-Digest")) }
func (c *capture) isCut() bool    { return c.header.Get("WARC-Truncated") != "" }

// links are the ids of the records that were made together with it.
func (c *capture) links() (ids []string) {
	for _, id := range c.header.Values("WARC-Concurrent-To") {
		ids = append(ids, bare(id))
	}
	return ids
}

// beginsWith reads the start of the block.
func (c *capture) beginsWith(text string) bool {
	start := make([]byte, len(text))
	_, err := io.ReadFull(c.block, start)
	return err == nil && strings.EqualFold(string(start), text)
}

// open returns the capture at a place, whose block can be read until done is called.
func (f *Fetcher) open(at place) (c *capture, done func(), err error) {
	path := f.index.files[at.file]
	r, err := openRecords(path, at.location)
	if err != nil {
		return nil, nil, err
	}
	found, err := r.next()
	if err != nil {
		r.close()
		return nil, nil, fmt.Errorf("%s has changed: %w", path, err)
	}
	c = f.captureOf(found)
	c.place = at
	if c.kind == "continuation" || c.header.Get("WARC-Segment-Number") == "" {
		return c, r.close, nil
	}
	rest := &segments{fetcher: f, origin: c.id(), number: 1, present: found, done: r.close}
	c.block = rest
	return c, func() { rest.done() }, nil
}

// captures gives the captures at these places in turn, and ends after an error.
func (f *Fetcher) captures(places iter.Seq[place]) iter.Seq2[*capture, error] {
	return func(yield func(*capture, error) bool) {
		for at := range places {
			c, done, err := f.open(at)
			if err != nil {
				yield(nil, err)
				return
			}
			more := yield(c, nil)
			if done(); !more {
				return
			}
		}
	}
}

// named gives the captures that have a name, the last first. It reads none that skip, which may be nil, is true for.
func (f *Fetcher) named(n name, skip func(place) bool) iter.Seq2[*capture, error] {
	places := func(yield func(place) bool) {
		for at := range f.index.find(n) {
			if (skip == nil || !skip(at)) && !yield(at) {
				return
			}
		}
	}
	return func(yield func(*capture, error) bool) {
		for c, err := range f.captures(places) {
			if (err != nil || slices.Contains(c.names(), n)) && !yield(c, err) {
				return
			}
		}
	}
}

// answersGET is true unless the archives have the capture's request, with another method.
func (f *Fetcher) answersGET(c *capture) (bool, error) {
	for _, n := range c.requestNames() {
		for _, err := range f.named(n, nil) {
			return false, err
		}
	}
	return !c.place.notGET, nil
}

// answerIn reads the head of a response, or makes one up for a resource, with no status.
func (f *Fetcher) answerIn(c *capture) (*http.Response, error) {
	if c.kind != "resource" {
		return f.config.Rules.Read(c.block)
	}
	return &http.Response{Header: http.Header{"Content-Type": c.header.Values("Content-Type")}, Body: io.NopCloser(c.block)}, nil
}
