// Package replay is a fetcher that answers from WARC files, urlflow's own or
// another tool's, so that a run can be repeated without a network.
package replay

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/backend"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
)

const maxHops = 10

// Config says which archives to answer from.
type Config struct {
	// Paths are WARC files, or folders that hold them.
	Paths []string
	// Normalize gives equal URLs one spelling, or says why a text is no URL.
	Normalize func(url string) (string, error)
	// Decode undoes the codings that a Content-Encoding header names, and removes
	// it. No layer may decode to more than limit bytes, unless that is zero.
	Decode func(body io.Reader, header http.Header, limit int64) (io.ReadCloser, error)
	// Tags are the robots tags that are obeyed.
	Tags   hostpolicy.RobotsTags
	Logger *slog.Logger
}

// Fetcher is safe for concurrent use.
type Fetcher struct {
	config Config
	index  index
	// slots bounds the open files and their buffers.
	slots chan struct{}
}

var _ core.Fetcher = (*Fetcher)(nil)

// New reads all the archives once, to learn where each URL is.
func New(config Config) (*Fetcher, error) {
	const atOnce = 16
	f := &Fetcher{config: config, index: index{byURL: map[results.RowID]place{}}, slots: make(chan struct{}, atOnce)}
	if len(config.Paths) == 0 {
		return nil, errors.New("no WARC file is given")
	}
	for _, path := range config.Paths {
		files, err := warcFiles(path)
		for i := 0; err == nil && i < len(files); i++ {
			err = f.add(files[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

// ProcessURL implements [core.Fetcher]. A result's FetchedAt is the record's date.
func (f *Fetcher) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	select {
	case f.slots <- struct{}{}:
		defer func() { <-f.slots }()
	case <-ctx.Done():
		return core.Result{}, ctx.Err()
	}
	p := &playback{Fetcher: f, sink: body, limit: req.MaxBody, result: core.Result{Attempts: req.Attempts + 1}}
	err := p.follow(ctx, req.URL)
	return backend.Conclude(ctx, p.result, err)
}

// playback is one call of ProcessURL.
type playback struct {
	*Fetcher
	sink   core.Sink
	limit  int64
	result core.Result
	// asked is the URL that is being answered. revisiting is set once its body is
	// being looked for under another.
	start, asked string
	revisiting   bool
}

func (p *playback) follow(ctx context.Context, given string) error {
	url, err := p.config.Normalize(given)
	if err != nil {
		return backend.Fail(core.InvalidURL, "%v", err)
	}
	p.start = url
	for range maxHops + 1 {
		if url, err = p.play(ctx, url); err != nil || url == "" {
			return err
		}
	}
	return backend.Fail(core.TooManyRedirects, "the archived redirects did not end after %d hops", maxHops)
}

// play answers from a URL's record, or returns the URL that it points to.
func (p *playback) play(ctx context.Context, url string) (next string, err error) {
	at, known := p.index.byURL[keyOf(url)]
	if !known {
		return "", backend.Fail(core.BadResponse, "the archives have no answer for %s", results.Redact(url))
	}
	r, err := openRecords(p.index.files[at.file], at.location)
	if err != nil {
		return "", err
	}
	defer r.close()
	found, err := r.next()
	if err != nil {
		return "", fmt.Errorf("%s has changed: %w", p.index.files[at.file], err)
	}

	if !p.revisiting {
		if p.asked, _ = p.urlIn(found, "WARC-Target-URI"); p.asked != p.start {
			p.result.FinalURL = p.asked
		}
		p.result.FetchedAt, _ = time.Parse(time.RFC3339, found.header.Get("WARC-Date"))
	}
	switch kind := found.header.Get("WARC-Type"); {
	case kind == "revisit":
		if next, p.revisiting = p.urlIn(found, "WARC-Refers-To-Target-URI"); !p.revisiting || next == url {
			return "", backend.Fail(core.BadResponse, "the archives have only a revisit record for it")
		}
		return next, nil
	case found.header.Get("WARC-Truncated") != "":
		return "", backend.Fail(core.Truncated, "the archived body was cut short")
	case kind == "resource":
		p.result.ContentType = found.header.Get("Content-Type")
		return "", backend.Save(ctx, p.sink, found.block, p.limit)
	}
	return p.playResponse(ctx, found.block)
}

func (p *playback) playResponse(ctx context.Context, block io.Reader) (next string, err error) {
	limited := &io.LimitedReader{R: block, N: maxHeadBytes}
	resp, err := readAnswer(bufio.NewReader(limited))
	if err != nil {
		return "", backend.Fail(core.BadResponse, "the archived answer is not valid HTTP")
	}
	limited.N = math.MaxInt64
	p.result.Status, p.result.ContentType = resp.StatusCode, resp.Header.Get("Content-Type")

	switch location := resp.Header.Get("Location"); {
	case resp.StatusCode/100 == 3 && location != "":
		p.revisiting = false
		return p.resolve(location)
	case resp.StatusCode/100 != 2:
		return "", backend.Fail(core.HTTPError, "the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	if err := p.config.Tags.Check(resp.Header["X-Robots-Tag"]); err != nil {
		return "", backend.Fail(core.RobotsDenied, "%v", err)
	}
	layerLimit := p.limit
	if layerLimit > 0 {
		layerLimit += 1 << 20 // so that the body itself meets the cap first, and is too_large
	}
	body, err := p.config.Decode(resp.Body, resp.Header, layerLimit)
	if err != nil {
		return "", backend.Fail(core.Truncated, "the archived body cannot be read: %v", err)
	}
	defer body.Close()
	p.result.Exchange = &core.Exchange{URL: p.asked, ResponseHeader: resp.Header}
	return "", backend.Save(ctx, p.sink, body, p.limit)
}

func (p *playback) resolve(location string) (string, error) {
	target, err := url.Parse(p.asked)
	if err == nil {
		target, err = target.Parse(location)
	}
	if err == nil {
		location, err = p.config.Normalize(target.String())
	}
	if err != nil {
		return "", backend.Fail(core.BadResponse, "an archived redirect cannot be followed")
	}
	return location, nil
}
