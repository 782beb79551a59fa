package replay

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net/textproto"
	"slices"
	"strconv"

	"github.com/urlflow/urlflow/adapters/internal/backend"
	"github.com/urlflow/urlflow/adapters/internal/warcfield"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
)

// readFailure ends a result as our own metadata record says that its row did.
func readFailure(block io.Reader, result *core.Result) error {
	fields, err := textproto.NewReader(bufio.NewReader(io.LimitReader(block, maxHeadBytes))).ReadMIMEHeader()
	outcome := core.Outcome(fields.Get(warcfield.Outcome))
	if err != nil && !errors.Is(err, io.EOF) || outcome.Success() || !slices.Contains(core.Outcomes(), outcome) {
		return backend.Fail(core.BadResponse, "the archived record of its failure cannot be read")
	}
	result.Outcome, result.Error, result.ContentType = outcome, fields.Get(warcfield.Error), fields.Get(warcfield.ContentType)
	result.Status, _ = strconv.Atoi(fields.Get(warcfield.Status)) // there is none without an answer
	result.FinalURL = cmp.Or(fields.Get(warcfield.FinalURL), result.FinalURL)
	return nil
}

// outdated returns a test for our own captures that came before a row's last lasting error, such as a 410.
func (f *Fetcher) outdated(url string) (func(place) bool, error) {
	for c, err := range f.named(name{failureOf, url}, nil) {
		if err != nil {
			return nil, err
		}
		var r core.Result
		if readFailure(c.block, &r) == nil && isErrorAnswer(r.Outcome, r.Status) && !hostpolicy.MayPass(string(r.Outcome), r.Status) {
			return func(at place) bool { return at.ours && at.isBefore(c.place) }, nil
		}
	}
	return func(place) bool { return false }, nil
}
