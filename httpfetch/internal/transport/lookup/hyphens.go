package lookup

import (
	"context"
	"net"
	"net/netip"
	"slices"
)

// standIn takes the place of a hyphen that Go's resolver would refuse.
const standIn = '_'

// lookUp also resolves names with a hyphen at the edge of a label, as browsers do.
// Go's resolver refuses those unasked. So it is given a name of the same length that
// it accepts, and the hyphens are put back on the wire, which keeps its choice of
// servers, its retries and its checks of the answer.
func lookUp(ctx context.Context, resolver *net.Resolver, family, host string) ([]netip.Addr, error) {
	addresses, err := resolver.LookupNetIP(ctx, family, host)
	if !isNoSuchName(err) {
		return addresses, err
	}
	alias, hyphens := []byte(host), []int(nil)
	for i, c := range alias {
		if c == '-' && (i == 0 || host[i-1] == '.' || i == len(host)-1 || host[i+1] == '.') {
			alias[i], hyphens = standIn, append(hyphens, i)
		}
	}
	if hyphens == nil {
		return nil, err
	}

	dial := resolver.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	respelling := net.Resolver{PreferGo: true, StrictErrors: resolver.StrictErrors}
	respelling.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		// The resolver tells by its type whether a connection carries packets.
		if packets, ok := conn.(net.PacketConn); ok {
			return respelledPackets{&respelled{Conn: conn, hyphens: hyphens}, packets}, nil
		}
		return &respelled{Conn: conn, hyphens: hyphens, stream: true}, nil
	}
	return respelling.LookupNetIP(ctx, family, string(alias))
}

// respelled carries one query and its answer, and changes the name in their question.
type respelled struct {
	net.Conn
	// hyphens are places in the name.
	hyphens []int
	stream  bool
	// read is how much of a stream has been.
	read int
}

type respelledPackets struct {
	*respelled
	net.PacketConn
}

func (c *respelled) Write(query []byte) (int, error) {
	query = slices.Clone(query)
	c.replace(query, 0, standIn, '-')
	return c.Conn.Write(query)
}

func (c *respelled) Read(answer []byte) (int, error) {
	n, err := c.Conn.Read(answer)
	c.replace(answer[:n], c.read, '-', standIn)
	if c.stream {
		c.read += n
	}
	return n, err
}

// replace edits a piece of a message that begins at offset.
func (c *respelled) replace(piece []byte, offset int, old, with byte) {
	// The name follows the header and the length of its first label, and each later
	// length is where a dot was (RFC 1035, section 4.1). A stream adds a length in front.
	name := 12 + 1
	if c.stream {
		name += 2
	}
	for _, hyphen := range c.hyphens {
		if i := name + hyphen - offset; 0 <= i && i < len(piece) && piece[i] == old {
			piece[i] = with
		}
	}
}
