package transport

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

const (
	// headStart is how long an address is dialled before the next one is too (RFC 8305, section 5).
	headStart = 250 * time.Millisecond
	// mostShares divides the time among addresses, so that a silent one makes way even
	// when no socket can be spared.
	mostShares = 3
)

var errTooManyConnections = errors.New("every connection that the descriptor limit allows is in use")

type dialled struct {
	socket  *socket
	address netip.Addr
	err     error
}

// connect returns a socket to the address that accepts first, or else the first error.
func (t *Transport) connect(ctx context.Context, addresses []netip.Addr, port string) (*socket, netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, t.config.ConnectTimeout)
	defer cancel()
	if len(addresses) == 1 {
		d := t.dialAddress(ctx, addresses[0], port, t.config.ConnectTimeout)
		return d.socket, d.address, d.err
	}

	share := t.config.ConnectTimeout / time.Duration(min(len(addresses), mostShares))
	results, running := make(chan dialled), 0
	defer func() {
		for cancel(); running > 0; running-- {
			if loser := <-results; loser.err == nil {
				_ = loser.socket.Close()
			}
		}
	}()
	ticker := time.NewTicker(headStart)
	defer ticker.Stop()

	var first error
	for {
		if len(addresses) > 0 && (running == 0 || t.pool.hasSpare()) {
			address, limit := addresses[0], share
			if addresses, running = addresses[1:], running+1; len(addresses) == 0 {
				limit = t.config.ConnectTimeout
			}
			go func() { results <- t.dialAddress(ctx, address, port, limit) }()
			ticker.Reset(headStart)
		}
		select {
		case <-ticker.C:
		case d := <-results:
			running--
			if _, isMachines := failure.AsMachine(d.err); d.err == nil || isMachines {
				return d.socket, d.address, d.err
			}
			if first = cmp.Or(first, d.err); running == 0 && len(addresses) == 0 {
				return nil, netip.Addr{}, first
			}
		}
	}
}

func (t *Transport) dialAddress(ctx context.Context, address netip.Addr, port string, limit time.Duration) dialled {
	if !t.pool.reserve() {
		return dialled{err: &failure.MachineError{Cause: errTooManyConnections}}
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	conn, err := t.config.Dial(ctx, "tcp", net.JoinHostPort(address.String(), port))
	if err == nil {
		return dialled{socket: newSocket(conn, t.pool), address: address}
	}
	t.pool.release()
	// For IPv6, "no address" more often means that this machine has none.
	if failure.IsShortage(err) || address.Is4() && errors.Is(err, syscall.EADDRNOTAVAIL) {
		err = &failure.MachineError{Cause: err}
	}
	return dialled{err: err}
}
