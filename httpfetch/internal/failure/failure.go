// Package failure has the two kinds of error that end a request: those that are
// the URL's own, and those that are this machine's.
package failure

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"unicode"

	"github.com/urlflow/urlflow/core"
)

// maxReasonRunes bounds an error's text, which may quote a server.
const maxReasonRunes = 300

// Error is the URL's own, and so may become its result.
type Error struct {
	Outcome core.Outcome
	Reason  string
	// Transient is set if another attempt may fare better.
	Transient bool
	Stage     Stage
}

// Stage is how far a failed request came.
type Stage int

const (
	// Answered requests got at least the head of an answer.
	Answered Stage = iota
	// Unanswered requests were sent, or could have been.
	Unanswered
	// Handshake is that of TLS, or of a proxy's tunnel.
	Handshake
	// Refused means "no such name" or "connection refused": the network carried a reply.
	Refused
	// Unreachable means that a look-up or a dial got no reply that could be used.
	Unreachable
	// Untried requests were ruled out before any wait.
	Untried
)

// Permanent returns an error that another attempt would only repeat.
func Permanent(outcome core.Outcome, format string, args ...any) *Error {
	return &Error{Outcome: outcome, Reason: fmt.Sprintf(format, args...)}
}

// Transient returns an error that may pass.
func Transient(outcome core.Outcome, format string, args ...any) *Error {
	return &Error{Outcome: outcome, Reason: fmt.Sprintf(format, args...), Transient: true}
}

// At sets the stage of a new error.
func (e *Error) At(stage Stage) *Error {
	e.Stage = stage
	return e
}

// Error returns the reason as one short line that is safe for a terminal.
func (e *Error) Error() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, fmt.Sprintf("%.*s", maxReasonRunes, e.Reason))
}

// Ending gives the outcome to a caller in another module, which cannot name this type.
func (e *Error) Ending() core.Outcome { return e.Outcome }

// As returns the [Error] in err, if it has one.
func As(err error) (*Error, bool) { return errors.AsType[*Error](err) }

// MachineError is a shortage on this machine, or its proxy's absence. It may pass.
type MachineError struct {
	Cause   error
	OfProxy bool
}

func (e *MachineError) Error() string { return e.Cause.Error() }
func (e *MachineError) Unwrap() error { return e.Cause }

// AsMachine returns the [MachineError] in err, if it has one.
func AsMachine(err error) (*MachineError, bool) { return errors.AsType[*MachineError](err) }

// IsShortage reports whether a system call failed because this machine ran out of something.
func IsShortage(err error) bool {
	// A look-up keeps only the text of its cause.
	dnsErr, isDNSErr := errors.AsType[*net.DNSError](err)
	for _, shortage := range []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM} {
		if errors.Is(err, shortage) || isDNSErr && strings.HasSuffix(dnsErr.Err, shortage.Error()) {
			return true
		}
	}
	return false
}
