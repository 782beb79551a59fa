package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/backend"
	"github.com/urlflow/urlflow/adapters/internal/warcfield"
	"github.com/urlflow/urlflow/core"
)

// maxRevisits bounds the searches for originals that one URL makes, and ends a circle of them.
const maxRevisits = 32

// playRevisit answers with the revisit's head and its original's body. later is the head of
// a revisit that has named this one, if any.
func (p *playback) playRevisit(ctx context.Context, c *capture, later *http.Response) (next string, err error) {
	// The head is optional, and may lack its last line.
	own, _ := p.config.Rules.Read(io.MultiReader(c.block, strings.NewReader("\r\n\r\n"))) //nolint:bodyclose // it has none
	head := cmp.Or(later, own)
	if stands(head) {
		if next, err = p.judge(head); err != nil || next != "" {
			return next, err
		}
	}
	var failed error
	if p.revisits++; p.revisits <= maxRevisits {
		ref := p.referenceIn(c, own)
		for original, err := range p.originals(ref) {
			if err == nil {
				next, err = p.playOriginal(ctx, original, ref, head)
			}
			if !mayHideBetter(err) {
				return next, err
			}
			failed = cmp.Or(failed, err)
		}
	}
	if p.endNotModified(c, head) {
		return "", nil
	}
	return "", cmp.Or(failed, errNoOriginal())
}

func errNoOriginal() error {
	return backend.Fail(core.BadResponse, "the archives have a revisit record for it, but not the version that it names")
}

// stands reports whether a revisit has a head that is not just about its original's.
func stands(head *http.Response) bool {
	return head != nil && head.StatusCode != http.StatusNotModified
}

func (p *playback) playOriginal(ctx context.Context, c *capture, ref reference, head *http.Response) (next string, err error) {
	if c.kind == "revisit" {
		return p.playRevisit(ctx, c, head)
	}
	isGET, err := p.answersGET(c)
	if err != nil {
		return "", err
	}
	resp, err := p.answerIn(c) //nolint:bodyclose // its capture is closed
	if err != nil {
		return "", err
	}
	// Any answer may lend a payload that is surely the same. Only one that is named lends its
	// head too: all redirects without a body have one digest.
	isResource := resp.StatusCode == 0 || resp.StatusCode/100 == 2
	lendsBody := stands(head) && ref.digest.known() && ref.digest == c.digest()
	if !lendsBody && (!isGET || !isResource && (stands(head) || !ref.names(c))) {
		return "", errNoOriginal()
	}
	update(resp, head)
	return p.playAnswer(ctx, resp, c)
}

// update gives an original the head of its revisit, but for what tells how its body is stored.
// The body has to be as long as both say.
func update(original, head *http.Response) {
	switch {
	case head == nil:
	case stands(head):
		length := head.ContentLength
		if !strings.EqualFold(head.Header.Get("Content-Encoding"), original.Header.Get("Content-Encoding")) {
			length = min(length, 1) // that of another coding says only whether there is a body
		}
		original.ContentLength = max(original.ContentLength, length)
		header := head.Header.Clone()
		delete(header, "Content-Encoding")
		copyFields(header, original.Header, "Content-Encoding", "Content-Range")
		original.StatusCode, original.Header = head.StatusCode, header
	default:
		copyFields(original.Header, head.Header, "Etag", "Last-Modified")
	}
}

func copyFields(to, from http.Header, names ...string) {
	for _, name := range names {
		if values := from[name]; values != nil {
			to[name] = values
		}
	}
}

// endNotModified reports whether the revisit is our own, which says all that its result did.
func (p *playback) endNotModified(c *capture, head *http.Response) bool {
	size, err := strconv.ParseUint(c.header.Get(warcfield.Size), 10, 63)
	d := c.digest()
	if err != nil || d.algorithm != "sha256" || len(d.sum) != sha256.Size {
		return false
	}
	if head != nil {
		p.config.Rules.Describe(head, &p.result)
		p.noteExchange(head, nil)
	}
	p.result.Outcome, p.result.Size, p.result.SHA256 = core.NotModified, int64(size), [sha256.Size]byte([]byte(d.sum))
	return true
}
