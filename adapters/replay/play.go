package replay

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"

	"github.com/urlflow/urlflow/adapters/internal/backend"
	"github.com/urlflow/urlflow/core"
)

// play answers from one capture, or returns the URL that it redirects to.
func (p *playback) play(ctx context.Context, c *capture) (next string, err error) {
	if isGET, err := p.answersGET(c); err != nil {
		return "", err
	} else if !isGET {
		return "", backend.Fail(core.BadResponse, "the archived answer is to a request that was no GET")
	}
	p.result.FetchedAt = parseDate(c.header.Get("WARC-Date")).time()
	switch c.kind {
	case "metadata":
		return "", readFailure(c.block, &p.result)
	case "revisit":
		return p.playRevisit(ctx, c, nil)
	}
	resp, err := p.answerIn(c) //nolint:bodyclose // its capture is closed
	if err != nil {
		return "", err
	}
	return p.playAnswer(ctx, resp, c)
}

// playAnswer is given the capture that holds the answer's body.
func (p *playback) playAnswer(ctx context.Context, resp *http.Response, holder *capture) (next string, err error) {
	if next, err = p.judge(resp); err != nil || next != "" {
		return next, err
	}
	codings := resp.Header["Content-Encoding"]
	if !p.request.HeadersOnly {
		if err := p.save(ctx, resp, holder); err != nil {
			return "", err
		}
	}
	p.noteExchange(resp, codings)
	return "", nil
}

// judge returns neither a URL nor an error if the head is that of a body which may be had.
func (p *playback) judge(resp *http.Response) (next string, err error) {
	if p.config.Rules.Describe(resp, &p.result); resp.StatusCode == 0 {
		return "", nil
	}
	if next, err = p.config.Rules.Judge(resp, p.url, p.hops); err != nil {
		return "", err
	} else if next != "" {
		return next, p.checkTarget(next)
	}
	if err := p.config.Tags.Check(resp.Header["X-Robots-Tag"]); err != nil {
		return "", backend.Fail(core.RobotsDenied, "%v", err)
	}
	return "", nil
}

func (p *playback) save(ctx context.Context, resp *http.Response, holder *capture) error {
	if holder.isCut() {
		return backend.Fail(core.Truncated, "the archived body was cut short")
	}
	if err := p.checkChunks(resp, holder); err != nil {
		return err
	}
	// Other tools disagree on what a payload digest covers.
	want, sum := holder.digest(), sha256.New()
	checked := holder.place.ours && want.algorithm == "sha256"
	if checked {
		resp.Body = io.NopCloser(io.TeeReader(resp.Body, sum))
	}
	body, err := p.config.Rules.Body(resp, p.start, p.url, p.request.MaxBody, holder.place.ours)
	if err != nil {
		return err
	}
	defer body.Close()
	if p.written {
		if err := p.sink.Rewind(); err != nil {
			return fmt.Errorf("discard a partial body: %w", err)
		}
	}
	p.written = true
	if err = backend.Save(ctx, p.sink, body, p.request.MaxBody); err == nil && checked && string(sum.Sum(nil)) != want.sum {
		return backend.Fail(core.BadResponse, "the archived body does not have its record's digest")
	}
	return err
}

// noteExchange lets the run make an archive of its own. codings is the Content-Encoding that the head had.
func (p *playback) noteExchange(resp *http.Response, codings []string) {
	if resp.StatusCode == 0 {
		return
	}
	undone := http.Header{"Transfer-Encoding": resp.TransferEncoding}
	if resp.Header["Content-Encoding"] == nil {
		undone["Content-Encoding"] = codings
	}
	p.result.Exchange = &core.Exchange{URL: p.url, ResponseHeader: resp.Header, Undone: undone}
}
