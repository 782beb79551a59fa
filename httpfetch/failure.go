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
)

// maxReasonRunes bounds a failure's text, which may quote a server.
const maxReasonRunes = 300

// failure is an error that is the URL's own, and so becomes its result.
type failure struct {
	outcome core.Outcome
	reason  string
	// transient is set if another attempt may fare better.
	transient bool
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
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		f.transient = true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
	default:
		f.transient = status/100 == 5
	}
	return f
}

// requestFailure classifies an error that came instead of an answer's head.
func requestFailure(err error, answered bool) error {
	if _, ok := errors.AsType[*failure](err); ok || isShortage(err) {
		return err
	}
	netErr, isNetErr := errors.AsType[*net.OpError](err)
	switch {
	case isTLSAlert(err):
		// In TLS 1.3 a server refuses a client after the handshake.
		return permanent(core.TLSError, "the server refused the TLS connection: %v", netErr.Err)
	case isHangUp(err):
		return transient(core.ConnectError, "the server closed the connection without a whole answer")
	case answered && !isNetErr:
		return permanent(core.BadResponse, "the answer is not valid HTTP: %v", rootCause(err))
	default:
		return transient(core.ConnectError, "the connection broke before an answer: %v", rootCause(err))
	}
}

// isShortage reports whether this machine ran out of something.
func isShortage(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) ||
		errors.Is(err, syscall.ENOBUFS) || errors.Is(err, syscall.ENOMEM)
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
