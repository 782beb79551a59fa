package transport

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/transport/http1"
)

func connectFailure(address string, err error, timeout time.Duration) error {
	switch _, isMachines := failure.AsMachine(err); {
	case isMachines:
		return err
	case isTimeout(err):
		return failure.Transient(core.Timeout, "connecting to %s took more than %s", address, timeout).At(failure.Unreachable)
	case errors.Is(err, syscall.ECONNREFUSED):
		return failure.Transient(core.ConnectError, "connecting to %s failed: %v", address, rootCause(err)).At(failure.Refused)
	default:
		return failure.Transient(core.ConnectError, "connecting to %s failed: %v", address, rootCause(err)).At(failure.Unreachable)
	}
}

func handshakeFailure(address string, err error, timeout time.Duration) error {
	if isTimeout(err) {
		return failure.Transient(core.Timeout, "the TLS handshake with %s took more than %s", address, timeout).At(failure.Handshake)
	}
	f := failure.Permanent(core.TLSError, "the TLS handshake with %s failed: %v", address, err).At(failure.Handshake)
	// A broken connection may pass; a refusal or a bad certificate will not.
	_, isNetErr := errors.AsType[*net.OpError](err)
	f.Transient = isHangUp(err) || isNetErr && !isTLSAlert(err)
	return f
}

// StatusFailure is the failure of an answer that is neither the resource nor a redirect.
func StatusFailure(status int) *failure.Error {
	f := failure.Permanent(core.HTTPError, "the server answered %s", strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))))
	f.Transient = hostpolicy.IsTransient(status)
	return f
}

// requestFailure classifies an error that came instead of an answer's head.
func requestFailure(err error, hadBytes bool) error {
	_, isFailure := failure.As(err)
	if _, isMachines := failure.AsMachine(err); isFailure || isMachines || errors.Is(err, errProxyCredentials) {
		return err
	}
	var f *failure.Error
	switch netErr, isNetErr := errors.AsType[*net.OpError](err); {
	case failure.IsShortage(err):
		return &failure.MachineError{Cause: err}
	case isTLSAlert(err):
		// In TLS 1.3 a server refuses a client after the handshake.
		f = failure.Permanent(core.TLSError, "the server refused the TLS connection: %v", netErr.Err)
	case isHangUp(err):
		f = failure.Transient(core.ConnectError, "the server closed the connection without a whole answer")
	case hadBytes && !isNetErr:
		f = malformed(err)
	default:
		f = failure.Transient(core.ConnectError, "the connection broke before an answer: %v", rootCause(err))
	}
	return f.At(failure.Unanswered)
}

func malformed(err error) *failure.Error {
	// The text of net/http quotes the answer, which may echo credentials.
	cause, _, _ := strings.Cut(rootCause(err).Error(), `"`)
	return failure.Permanent(core.BadResponse, "the answer is not valid HTTP: %s", strings.TrimRight(cause, ": "))
}

func isMalformed(err error) bool {
	_, is := errors.AsType[http1.MalformedError](err)
	return is
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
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
