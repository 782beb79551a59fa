package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/transport/handshake"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

var errProxyCredentials = errors.New("it wants a user name and a password, or other ones")

func isSOCKS(proxy *url.URL) bool { return strings.HasPrefix(proxy.Scheme, "socks") }

// forwards reports whether the proxy reads each request, rather than give a tunnel.
func (r Route) forwards(to weburl.Target) bool {
	return r.Proxied() && to.Scheme == "http" && !isSOCKS(r.proxy)
}

func (t *Transport) dialThroughProxy(ctx context.Context, to weburl.Target, route Route, q quirks) (*conn, error) {
	// The proxy has to connect too, and its answer is waited for as a server's is.
	ctx, cancel := context.WithTimeout(ctx, max(t.config.ConnectTimeout, t.config.IdleTimeout))
	defer cancel()
	var (
		c            conn
		handshakeErr error
	)
	connector := t.newConnector(!q.onlyHTTP1)
	connector.Proxy = http.ProxyURL(route.proxy)
	connector.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return t.dialProxy(ctx, route.proxy) }
	connector.DialTLSContext = connector.DialContext
	connector.TLSClientConfig = t.handshakes.Config(to.Host, q.handshake)
	connector.OnProxyConnectResponse = t.judgeTunnel
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{TLSHandshakeDone: func(state tls.ConnectionState, err error) {
		c.http2, handshakeErr = state.NegotiatedProtocol == "h2", err
	}})

	client, err := connector.NewClientConn(ctx, to.Scheme, to.DialAddress())
	switch fault, isMachines := failure.AsMachine(err); {
	case err == nil:
		c.link = libraryLink{client}
		return &c, nil
	case isMachines:
		return nil, fault
	case isSOCKSHandshake(err):
		return nil, proxyFault(route.proxy, "use", rootCause(err))
	case handshakeErr != nil:
		return nil, handshakeError{err}
	case c.http2:
		t.avoidHTTP2(to)
	}
	return nil, requestFailure(err, false)
}

// dialProxy is exempt from the guard. A proxy that is away is no URL's fault.
func (t *Transport) dialProxy(ctx context.Context, proxy *url.URL) (stream net.Conn, err error) {
	addresses, err := t.names.Resolve(ctx, proxy.Hostname())
	if err == nil {
		stream, _, err = t.connect(ctx, addresses, proxyPort(proxy))
	}
	if err == nil && proxy.Scheme == "https" {
		ctx, cancel := context.WithTimeout(ctx, t.config.ConnectTimeout)
		defer cancel()
		stream, err = t.shakeHands(ctx, stream, proxy.Hostname(), handshake.Style{}, nil)
	}
	switch _, isMachines := failure.AsMachine(err); {
	case err == nil:
		return stream, nil
	case isMachines:
		return nil, err
	}
	return nil, proxyFault(proxy, "reach", rootCause(err))
}

func proxyPort(proxy *url.URL) string {
	if isSOCKS(proxy) {
		return cmp.Or(proxy.Port(), "1080")
	}
	return weburl.Target{Scheme: proxy.Scheme, Authority: proxy.Host}.Port()
}

func proxyFault(proxy *url.URL, verb string, cause error) error {
	// Not wrapped: a failure inside it would pass for the URL's own.
	return &failure.MachineError{Cause: fmt.Errorf("cannot %s the proxy %s: %s", verb, proxy.Host, cause.Error()), OfProxy: true}
}

func credentialsFault(proxy *url.URL, status int) error {
	return fmt.Errorf("the proxy %s answered %d: %w", proxy.Host, status, errProxyCredentials)
}

// isSOCKSHandshake goes by the text, since net/http exports no type for these errors.
func isSOCKSHandshake(err error) bool {
	netErr, ok := errors.AsType[*net.OpError](err)
	return ok && netErr.Op == "socks connect" &&
		(strings.Contains(netErr.Err.Error(), "authentication") || strings.Contains(netErr.Err.Error(), "protocol version"))
}

// judgeTunnel takes an answer to CONNECT, which is always the proxy's own.
func (t *Transport) judgeTunnel(_ context.Context, proxy *url.URL, connect *http.Request, resp *http.Response) error {
	switch resp.StatusCode {
	case http.StatusOK:
		t.proxyWorked.Store(true)
		t.noteProxy(proxy)
		return nil
	case http.StatusUnauthorized, http.StatusProxyAuthRequired:
		return credentialsFault(proxy, resp.StatusCode)
	case http.StatusPaymentRequired, http.StatusMethodNotAllowed, http.StatusNotImplemented, http.StatusNetworkAuthenticationRequired:
		if !t.ProxyWorked() {
			return proxyFault(proxy, "use", fmt.Errorf("it answered %d when asked for a tunnel", resp.StatusCode))
		}
	}
	f := failure.Permanent(core.ConnectError, "the proxy answered %d when asked for %s", resp.StatusCode, connect.Host).At(failure.Handshake)
	f.Transient = hostpolicy.IsTransient(resp.StatusCode)
	return f
}

// judgeProxy returns the error of a request through a proxy, which may be the proxy's
// fault. resp is the answer, unless there is an error.
func (t *Transport) judgeProxy(ctx context.Context, r *Request, resp *http.Response, err error) error {
	proxy := r.Route.proxy
	switch failed, isFailure := failure.As(err); {
	case err == nil && resp.StatusCode == http.StatusProxyAuthRequired && r.Route.forwards(r.To) && !t.ProxyWorked():
		return credentialsFault(proxy, resp.StatusCode)
	case err == nil:
		t.proxyWorked.Store(true)
		t.noteProxy(proxy)
	case isFailure && failed.Stage == failure.Unanswered && !t.quirks.of(originOf(proxy)).isProxy:
		if fault := t.checkProtocol(ctx, proxy); fault != nil {
			return fault
		}
		t.noteProxy(proxy)
	}
	return err
}

func originOf(proxy *url.URL) weburl.Target {
	return weburl.Target{Scheme: proxy.Scheme, Authority: proxy.Host}
}

func (t *Transport) noteProxy(proxy *url.URL) {
	t.quirks.note(originOf(proxy), func(q *quirks) { q.isProxy = true })
}

// checkProtocol fails unless the proxy speaks the protocol of its URL. A request that it
// leaves unanswered cannot tell, since it may only have passed on what the origin did.
func (t *Transport) checkProtocol(ctx context.Context, proxy *url.URL) error {
	// No greeting names another server (RFC 9110, section 9.3.7; RFC 1928, section 3).
	self := net.JoinHostPort(proxy.Hostname(), proxyPort(proxy))
	rest := " HTTP/1.1\r\nHost: " + self + "\r\nMax-Forwards: 0\r\n\r\n"
	greetings, want, hint := []string{"OPTIONS *" + rest, "CONNECT " + self + rest}, "HTTP/", "HTTP; for SOCKS, write socks5://"
	if isSOCKS(proxy) {
		greetings, want, hint = []string{"\x05\x02\x00\x02"}, "\x05", "SOCKS 5; for HTTP, write http://"
	}
	for _, greeting := range greetings {
		if answered, err := t.greet(ctx, proxy, greeting, want); answered || err != nil {
			return err
		}
	}
	return proxyFault(proxy, "use", errors.New("it does not answer in "+hint+proxy.Host))
}

// greet reports whether the proxy's answer to a greeting begins as wanted.
func (t *Transport) greet(ctx context.Context, proxy *url.URL, greeting, want string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, t.config.ConnectTimeout)
	defer cancel()
	stream, err := t.dialProxy(ctx, proxy)
	if err != nil {
		return false, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.Close() })()

	got := make([]byte, len(want))
	if _, err = io.WriteString(stream, greeting); err == nil {
		_, _ = io.ReadFull(stream, got) // less is not what is wanted
	}
	return string(got) == want, nil
}
