package origin

import (
	"context"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/miekg/dns"
)

// Domain is where the tests' host names are.
const Domain = "sites.test"

// Answer is what a [DNS] server says of a name. The zero Answer is "no such name".
type Answer struct {
	// IPv4 holds the name's addresses.
	IPv4 []string
	// Alias, if set, is the name that a CNAME leads to, and that has the addresses.
	Alias string
	// Fail makes it a server failure.
	Fail bool
	// Drop leaves the query without any reply.
	Drop bool
}

// DNS is a name server on loopback.
type DNS struct {
	Addr string

	answer  func(name string) Answer
	mu      sync.Mutex
	queries map[string]int
}

// StartDNS serves until the test ends. It calls answer for each query in
// [Domain], with the name in lower case and without the last dot. No other name exists.
func StartDNS(tb testing.TB, answer func(name string) Answer) *DNS {
	tb.Helper()
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	_ = socket.(*net.UDPConn).SetReadBuffer(4 << 20) // a lost query only slows the test
	d := &DNS{Addr: socket.LocalAddr().String(), answer: answer, queries: map[string]int{}}
	started := make(chan struct{})
	server := &dns.Server{PacketConn: socket, Handler: dns.HandlerFunc(d.serve), NotifyStartedFunc: func() { close(started) }}
	go func() { _ = server.ActivateAndServe() }()
	<-started
	tb.Cleanup(func() { _ = server.Shutdown() })
	return d
}

func (d *DNS) serve(w dns.ResponseWriter, query *dns.Msg) {
	question := query.Question[0]
	name := strings.ToLower(strings.TrimSuffix(question.Name, "."))
	if question.Qtype == dns.TypeA {
		d.mu.Lock()
		d.queries[name]++
		d.mu.Unlock()
	}
	var answer Answer
	if strings.HasSuffix(name, "."+Domain) {
		answer = d.answer(name)
	}
	if answer.Drop {
		return
	}
	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative, reply.RecursionAvailable = true, true
	switch {
	case answer.Fail:
		reply.Rcode = dns.RcodeServerFailure
	case len(answer.IPv4) == 0:
		reply.Rcode = dns.RcodeNameError
	case question.Qtype == dns.TypeA:
		owner := question.Name
		if answer.Alias != "" {
			header := dns.RR_Header{Name: owner, Rrtype: dns.TypeCNAME, Class: dns.ClassINET, Ttl: 300}
			owner = answer.Alias + "."
			reply.Answer = append(reply.Answer, &dns.CNAME{Hdr: header, Target: owner})
		}
		for _, address := range answer.IPv4 {
			header := dns.RR_Header{Name: owner, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 300}
			reply.Answer = append(reply.Answer, &dns.A{Hdr: header, A: net.ParseIP(address)})
		}
	}
	_ = w.WriteMsg(reply) // the client may have left
}

// Queries is how often the name's IPv4 address was asked for.
func (d *DNS) Queries(name string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.queries[name]
}

// Resolver asks this server and no other.
func (d *DNS) Resolver() *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", d.Addr)
	}}
}
