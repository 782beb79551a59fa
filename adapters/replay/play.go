package replay

import (
	"context"
	"fmt"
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
	if !p.request.HeadersOnly {
		if err := p.save(ctx, resp, holder); err != nil {
			return "", err
		}
	}
	p.noteExchange(resp)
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
	// urlflow archives a part only if the user asked for that range.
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
	return backend.Save(ctx, p.sink, body, p.request.MaxBody)
}

// noteExchange lets the run make an archive of its own.
func (p *playback) noteExchange(resp *http.Response) {
	if resp.StatusCode != 0 {
		p.result.Exchange = &core.Exchange{URL: p.url, ResponseHeader: resp.Header}
	}
}
