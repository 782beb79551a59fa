package spool

import (
	"github.com/urlflow/urlflow/adapters/internal/checksum"
	"github.com/urlflow/urlflow/core"
)

// StartBytes is how much of a body tells its type.
const StartBytes = 4096

// Terms say which body is wanted. The zero value takes any.
type Terms struct {
	// URL names the body in the progress, and finds its part again.
	URL string
	// Limit is the size cap in bytes, or zero for none.
	Limit int64
	// Accept, if set, judges a body by its first [StartBytes], or all that it has. Its
	// error wraps [core.ErrRejected].
	Accept   func(start []byte, contentType string) error
	Checksum checksum.Sum
}

// Announce implements [core.ResumableSink].
func (b *Body) Announce(head core.Head) {
	if b.size > 0 && head.Version != b.head.Version {
		// A wrapping fetcher has written something before it, so offsets here are not the server's.
		head.Size, head.Version = 0, core.Version{}
	}
	b.head, b.announced = head, true
	if b.transfer != nil {
		b.transfer.size.Store(head.Size)
	}
}

// screen refuses a body as soon as its type is known. Only a fetcher that announces
// bodies expects that.
func (b *Body) screen(p []byte) error {
	if b.terms.Accept == nil || b.accepted {
		return nil
	}
	if b.start = append(b.start, p[:min(len(p), StartBytes-len(b.start))]...); len(b.start) < StartBytes || !b.announced {
		return nil
	}
	return b.Accepted(b.head.ContentType)
}

// Accepted fails unless the body is of a type that its terms accept.
func (b *Body) Accepted(contentType string) error {
	if b.terms.Accept == nil || b.accepted {
		return nil
	}
	err := b.terms.Accept(b.start, contentType)
	b.accepted = err == nil
	return err
}

// Verified fails unless a finished body has the checksum of its terms.
func (b *Body) Verified() error {
	if b.other != nil {
		return b.terms.Checksum.Check(b.other.Sum(nil))
	}
	return b.terms.Checksum.Check(b.sum[:])
}
