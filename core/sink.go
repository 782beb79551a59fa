package core

import (
	"errors"
	"io"
)

// Sink receives one body. It is kept only if the outcome is [OK].
type Sink interface {
	io.Writer
	// Rewind discards all that was written, so that another attempt can begin.
	Rewind() error
}

// ResumableSink is a [Sink] that can be told what it receives. It may then show the
// body's progress, refuse it early, and keep its start for a later call. A fetcher
// need not look for it.
type ResumableSink interface {
	Sink
	// Announce describes the body before its first byte is written. It may be called
	// again once the size is known. From then on, Write may fail with [ErrRejected].
	Announce(Head)
	// Resume puts back the start of a body that an earlier call for the same URL had
	// written when it was deferred, cancelled or killed. It returns how many bytes that
	// is, and what was announced of them: none if there is no such start, or the sink is
	// not empty. Write goes on after them, so a fetcher that cannot get the rest of that
	// very version must Rewind.
	Resume() (size int64, head Head)
}

// ErrRejected is wrapped by the error of a sink that does not want the body. The
// download ends as [Rejected], with that error's text.
var ErrRejected = errors.New("the body is not of an accepted type")

// Head is what is known of a body before its bytes.
type Head struct {
	ContentType string
	// Size is its length as it is written, or zero if that is not known.
	Size int64
	// Version is zero unless the body can be resumed.
	Version Version
}

// Version tells one state of a resource from others. It is stored, so it holds no
// secret but those of URLs.
type Version struct {
	// URL is where the body came from, after any redirects.
	URL string
	// These are the answer's headers of the same names.
	ETag, LastModified, ContentEncoding string
}
