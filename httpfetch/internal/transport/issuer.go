package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"

	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/transport/http1"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

const (
	maxIssuerBytes = 64 << 10
	// maxIssuerRequests bounds the redirects and retries of one file together.
	maxIssuerRequests = 4
)

// downloadIssuer implements [handshake.Download]. Each request takes the way of any
// other, through the guard and the proxy, but carries none of the user's headers.
func (t *Transport) downloadIssuer(outer context.Context, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(outer, t.config.ConnectTimeout)
	defer cancel()
	to, _, err := weburl.Parse(url)
	// Over https, the file might need issuers of its own.
	for requests := 0; err == nil && to.Scheme == "http" && requests < maxIssuerRequests; requests++ {
		data, location, cause := t.getIssuer(ctx, to)
		switch failed, isFailure := failure.As(cause); {
		case location != "":
			to, err = to.Resolve(location)
		case cause == nil:
			return data, nil
		case isFailure && failed.Transient || errors.Is(cause, ErrInDoubt):
			err = wait.For(ctx, t.config.RetryWait)
		case isFailure || ctx.Err() != nil:
			err = cause
		default:
			return nil, cause
		}
	}
	return nil, outer.Err()
}

func (t *Transport) getIssuer(ctx context.Context, to weburl.Target) (data []byte, location string, err error) {
	route, err := t.Route(ctx, to)
	if err != nil {
		return nil, "", err
	}
	header := http1.NewHeader(http.Header{"User-Agent": {t.config.UserAgent}, "Accept": {"*/*"}})
	x := t.Begin(ctx, Request{To: to, Route: route, Header: header, Gate: openGate{}})
	defer func() { _, err = x.End(err) }()
	resp, err := x.Send() //nolint:bodyclose // End closes it
	switch {
	case err != nil:
		return nil, "", err
	case resp.StatusCode == http.StatusOK:
		data, err = io.ReadAll(x.Body(maxIssuerBytes, nil))
		return data, "", err
	case resp.StatusCode/100 == 3:
		return nil, resp.Header.Get("Location"), nil
	}
	return nil, "", StatusFailure(resp.StatusCode)
}

// openGate is for a request that is made within the turn of another.
type openGate struct{}

func (openGate) Send(context.Context, netip.Addr) error { return nil }
func (openGate) Stall()                                 {}
func (openGate) Resume(context.Context) error           { return nil }
