package transport

import (
	"net"
	"os"
	"sync"
	"time"
)

// pollWait is how long a read that is not to wait does, where the system cannot be asked.
const pollWait = time.Millisecond

// socket is a TCP connection that gives its reservation back, whoever closes it.
type socket struct {
	net.Conn
	pool   *pool
	closed sync.Once
	// silent reports whether a read would have to wait. It is nil if that cannot be told.
	silent func() bool
	// polling is set by the goroutine that reads. A read then times out rather than wait,
	// which TLS on top of the socket survives.
	polling bool
	// drained is when the last read left nothing behind, or zero if it may have.
	drained time.Time
}

func newSocket(conn net.Conn, pool *pool) *socket {
	return &socket{Conn: conn, pool: pool, silent: silenceOf(conn)}
}

func (s *socket) Read(p []byte) (int, error) {
	switch {
	case !s.polling:
	case s.silent == nil:
		_ = s.SetReadDeadline(time.Now().Add(pollWait)) // if it fails, so does the read
		defer func() { _ = s.SetReadDeadline(time.Time{}) }()
	case time.Since(s.drained) < noWait || s.silent():
		return 0, os.ErrDeadlineExceeded
	}
	n, err := s.Conn.Read(p)
	if s.drained = (time.Time{}); 0 < n && n < len(p) {
		s.drained = time.Now()
	}
	return n, err
}

func (s *socket) Close() error {
	defer s.closed.Do(s.pool.release)
	return s.Conn.Close()
}
