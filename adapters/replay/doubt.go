package replay

import (
	"net/http"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/backend"
	"github.com/urlflow/urlflow/core"
)

// doubt fails a capture that is to hide no other, unless no other is left.
func (p *playback) doubt() error {
	if p.lastResort {
		return nil
	}
	p.doubted = true
	return backend.Fail(core.BadResponse, "the archived answer is in doubt")
}

// checkChunks judges a body that may be chunks which were cut at their start.
func (p *playback) checkChunks(resp *http.Response, holder *capture) error {
	switch text, inDoubt := p.config.Rules.InDoubt(resp); {
	case !inDoubt || holder.digest().isOf(strings.NewReader(text)):
		return nil
	case text == "":
		return backend.Fail(core.Truncated, "the archived body has none of its chunks")
	default:
		return p.doubt()
	}
}

// checkTarget doubts a redirect to itself, or to a URL that the archives lack.
func (p *playback) checkTarget(next string) error {
	if next != p.url {
		for _, n := range p.namesFor(next) {
			for range p.index.find(n) {
				return nil
			}
		}
	}
	return p.doubt()
}
