package replay

import (
	"context"
	"net/http"

	"github.com/urlflow/urlflow/adapters/internal/backend"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// playback is one call of ProcessURL.
type playback struct {
	*Fetcher
	request core.Request
	sink    core.Sink
	// result has an outcome only if a record gives it in place of an answer.
	result core.Result
	// start is the request's URL, and url where that many hops have led from it.
	start, url string
	hops       int
	// revisits counts those whose originals have been looked for.
	revisits int
	// written is set once the sink has been given a body, or the start of one.
	written bool
	// doubted is set if a capture of the URL was passed over, and lastResort while none may be.
	doubted, lastResort bool
}

func (p *playback) follow(ctx context.Context) (err error) {
	if p.start, err = p.config.Normalize(p.request.URL); err != nil {
		return backend.Fail(core.InvalidURL, "%v", err)
	}
	// The rules end a chain that is too long.
	for url := p.start; ; p.hops++ {
		if url, err = p.visit(ctx, url); err != nil || url == "" {
			return err
		}
		p.result.FinalURL = url
	}
}

// namesFor lists where an answer for a URL may be, the best first. What became of a row itself
// beats what another row's chain met at its URL, but is the last resort within a chain.
func (p *playback) namesFor(url string) []name {
	own, failed, met, alike := name{answerTo, url}, name{failureOf, url}, name{metAt, url}, name{spelledLike, loose(url)}
	if p.hops == 0 {
		return []name{own, failed, met, alike}
	}
	return []name{own, met, alike, failed}
}

// visit returns where a URL leads, if anywhere. A capture in doubt counts only if no answer is sure.
func (p *playback) visit(ctx context.Context, url string) (next string, err error) {
	before := p.result
	p.doubted, p.lastResort = false, false
	if next, err = p.pick(ctx, url); !p.doubted || !mayHideBetter(err) || isErrorAnswer(backend.OutcomeOf(err), p.result.Status) {
		return next, err
	}
	p.result, p.lastResort = before, true
	return p.pick(ctx, url)
}

// pick plays a URL's captures until one is good, and returns where that leads if it is a
// redirect. If none is, it ends as the last whole answer does, or else as the last capture.
func (p *playback) pick(ctx context.Context, url string) (next string, _ error) {
	before, tried := p.result, map[place]bool{}
	outdated, err := p.outdated(url)
	if err != nil {
		return "", err
	}
	var best fallback
	for _, n := range p.namesFor(url) {
		for c, err := range p.named(n, func(at place) bool { return tried[at] || outdated(at) || ctx.Err() != nil }) {
			if err != nil {
				return "", err
			}
			tried[c.place], p.result, p.url = true, before, url
			if n.role == answerTo && c.requested != "" {
				p.url, p.result.FinalURL = c.url, c.url
			}
			if next, err = p.play(ctx, c); !mayHideBetter(err) {
				return next, err
			}
			best.offer(p.result, err)
		}
	}
	if best.err == nil {
		return "", backend.Fail(core.BadResponse, "the archives have no answer for %s", results.Redact(url))
	}
	p.result = best.result
	return "", best.err
}

// mayHideBetter reports whether an error is the fault of one capture, and not of the
// run's settings or this machine.
func mayHideBetter(err error) bool {
	outcome := backend.OutcomeOf(err)
	return outcome == core.HTTPError || outcome == core.Truncated || outcome == core.BadResponse
}

func isErrorAnswer(outcome core.Outcome, status int) bool {
	return outcome == core.HTTPError && status != http.StatusNotModified
}

// fallback is the failure to report if no capture is good.
type fallback struct {
	result core.Result
	err    error
	whole  bool
}

func (f *fallback) offer(result core.Result, err error) {
	whole := isErrorAnswer(backend.OutcomeOf(err), result.Status)
	if f.err == nil || whole && !f.whole {
		*f = fallback{result, err, whole}
	}
}
