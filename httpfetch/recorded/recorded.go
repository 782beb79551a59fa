// Package recorded reads archived answers by the rules of the live fetcher.
//
// It is exported because the replay fetcher, in another module, is given these rules.
// Unlike package httpfetch, it may change between releases.
package recorded

import (
	"io"
	"net/http"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/answer"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/transport"
	"github.com/urlflow/urlflow/httpfetch/internal/transport/http1"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// Rules fail with errors whose method Ending gives the outcome of a live download.
type Rules struct {
	// NoDecode leaves bodies in their content codings.
	NoDecode bool
}

// Read reads the head of an answer. Its Body is without chunks.
func (Rules) Read(record io.Reader) (*http.Response, error) {
	resp, err := http1.ReadRecorded(record)
	if err != nil {
		return nil, failure.Permanent(core.BadResponse, "the archived answer is not valid HTTP: %v", err)
	}
	return resp, nil
}

// InDoubt returns the text of a body that may be whole, or the start of chunks that were cut.
func (Rules) InDoubt(resp *http.Response) (text string, is bool) {
	body, is := resp.Body.(http1.Doubtful)
	return body.Text, is
}

// Describe puts what a head says into a result.
func (Rules) Describe(resp *http.Response, result *core.Result) { answer.Describe(resp, result) }

// Judge returns where a redirect leads from url, after that many others. It fails if the
// head is that of neither a redirect nor the resource.
func (Rules) Judge(resp *http.Response, url string, hops int) (next string, err error) {
	location := answer.Location(resp)
	switch {
	case resp.StatusCode/100 == 2:
		return "", answer.CheckChallenge(resp)
	case location == "":
		return "", transport.StatusFailure(resp.StatusCode)
	}
	at, _, err := weburl.Parse(url)
	if err != nil {
		return "", err
	}
	if at, err = answer.Follow(at, location, hops+1); err != nil {
		return "", err
	}
	return at.String(), nil
}
