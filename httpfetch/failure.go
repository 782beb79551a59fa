package httpfetch

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"unicode"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
)

// maxReasonRunes bounds a failure's text, which may quote a server.
const maxReasonRunes = 300

// failure is an error that is the URL's own, and so becomes its result.
type failure struct {
	outcome core.Outcome
	reason  string
	// transient is set if another attempt may fare better.
	transient bool
	stage     stage
	// held is set if the answer asked for a pause.
	held *pace.HeldError
}

// stage is how far a failed request came.
type stage int

const (
	answered stage = iota
	// unanswered requests were sent, or could have been.
	unanswered
	// handshake is that of TLS, or of a proxy's tunnel.
	handshake
	// refused means "no such name" or "connection refused": the network carried a reply.
	refused
	unreachable
	// untried requests were ruled out before any wait.
	untried
)

func (f *failure) at(s stage) *failure {
	f.stage = s
	return f
}

// mayBeHTTP2s reports whether HTTP/1.1 might have fared better.
func (f *failure) mayBeHTTP2s() bool {
	return f.stage == unanswered || f.outcome == core.Truncated
}

// machineError is a shortage on this machine, or its proxy's absence. It may pass.
type machineError struct {
	cause   error
	ofProxy bool
}

func (e *machineError) Error() string { return e.cause.Error() }
func (e *machineError) Unwrap() error { return e.cause }

func isDeferred(err error) bool {
	_, held := errors.AsType[*pace.HeldError](err)
	return held
}

func permanent(outcome core.Outcome, format string, args ...any) *failure {
	return &failure{outcome: outcome, reason: fmt.Sprintf(format, args...)}
}

func transient(outcome core.Outcome, format string, args ...any) *failure {
	return &failure{outcome: outcome, reason: fmt.Sprintf(format, args...), transient: true}
}

// Error returns the reason as one short line that is safe for a terminal.
func (f *failure) Error() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, fmt.Sprintf("%.*s", maxReasonRunes, f.reason))
}

func statusFailure(status int) *failure {
	f := permanent(core.HTTPError, "the server answered %s", strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))))
	f.transient = hostpolicy.IsTransient(status)
	return f
}

// requestFailure classifies an error that came instead of an answer's head.
func requestFailure(err error, hadBytes bool) error {
	_, isFailure := errors.AsType[*failure](err)
	if _, isMachines := errors.AsType[*machineError](err); isFailure || isMachines || errors.Is(err, errProxyCredentials) {
		return err
	}
	netErr, isNetErr := errors.AsType[*net.OpError](err)
	switch {
	case isShortage(err):
		return &machineError{cause: err}
	case isTLSAlert(err):
		// In TLS 1.3 a server refuses a client after the handshake.
		return permanent(core.TLSError, "the server refused the TLS connection: %v", netErr.Err)
	case isHangUp(err):
		return transient(core.ConnectError, "the server closed the connection without a whole answer")
	case hadBytes && !isNetErr:
		// The library's text quotes the answer, which may echo credentials.
		cause, _, _ := strings.Cut(rootCause(err).Error(), `"`)
		return permanent(core.BadResponse, "the answer is not valid HTTP: %s", strings.TrimRight(cause, ": "))
	default:
		return transient(core.ConnectError, "the connection broke before an answer: %v", rootCause(err))
	}
}

// isShortage reports whether this machine ran out of something.
func isShortage(err error) bool {
	// A look-up keeps only the text of its cause.
	dnsErr, isDNSErr := errors.AsType[*net.DNSError](err)
	for _, shortage := range []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM} {
		if errors.Is(err, shortage) || isDNSErr && strings.HasSuffix(dnsErr.Err, shortage.Error()) {
			return true
		}
	}
	return false
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// isTLSAlert reports whether the server sent an alert, for which crypto/tls
// exports no type.
func isTLSAlert(err error) bool {
	netErr, ok := errors.AsType[*net.OpError](err)
	return ok && netErr.Op == "remote error"
}

// rootCause strips the wrappers that mean nothing to a person.
func rootCause(err error) error {
	for {
		inner := errors.Unwrap(err)
		if inner == nil {
			return err
		}
		err = inner
	}
}

// isProxyFault reports whether a request got no further than the proxy itself.
func isProxyFault(err error) bool {
	netErr, ok := errors.AsType[*net.OpError](err)
	return ok && (netErr.Op == "proxyconnect" || netErr.Op == "socks connect" && isSOCKSHandshake(netErr.Err))
}

// isSOCKSHandshake goes by the text, since net/http exports no type for these errors.
func isSOCKSHandshake(err error) bool {
	return strings.Contains(err.Error(), "authentication") || strings.Contains(err.Error(), "protocol version")
}

func asProxyFault(err error) error {
	if fault, ok := errors.AsType[*machineError](err); ok {
		return fault
	}
	return &machineError{cause: fmt.Errorf("cannot use the proxy: %s", rootCause(err).Error()), ofProxy: true}
}
