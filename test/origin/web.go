package origin

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Web serves any number of host names from many loopback addresses. It speaks just
// enough HTTP/1.1, so that it leaves the processor to the program that is measured.
type Web struct {
	site      func(Visit) Reply
	listeners []net.Listener
	stopped   <-chan struct{}

	mu     sync.Mutex
	visits []Visit
}

// Visit is a request to a [Web].
type Visit struct {
	Time time.Time
	// Address is the number of the address that was reached, and Name the host
	// name without [Domain].
	Address    int
	Name, Path string
}

// ForRobots reports whether the visit asks for robots.txt.
func (v Visit) ForRobots() bool { return v.Path == robotsPath }

// Reply is what a [Web] does with a visit. The zero Reply is a page, or a 404
// for robots.txt.
type Reply struct {
	Delay time.Duration
	// Status and Location replace the page.
	Status   int
	Location string
	// Reset breaks the connection, and Silence keeps it open without an answer.
	Reset, Silence bool
}

// StartWeb serves on that many addresses until the test ends.
func StartWeb(tb testing.TB, addresses int, site func(Visit) Reply) *Web {
	tb.Helper()
	w := &Web{site: site, stopped: tb.Context().Done()}
	for i := range addresses {
		listener := listen(tb, address(i).String())
		tb.Cleanup(func() { _ = listener.Close() })
		w.listeners = append(w.listeners, listener)
		go w.accept(listener, i)
	}
	return w
}

// Name returns a name that [Resolve] gives the address of that number.
func Name(label string, address int) string { return fmt.Sprintf("%s-%d", label, address) }

// Resolve answers for the names that [Name] makes.
func Resolve(name string) Answer {
	label, _, _ := strings.Cut(name, ".")
	number, err := strconv.Atoi(label[strings.LastIndexByte(label, '-')+1:])
	if err != nil {
		return Answer{}
	}
	return Answer{IPv4: []string{address(number).String()}}
}

// Base is the base URL of a site on the address of that number.
func (w *Web) Base(label string, address int) string {
	return base(label, address, w.listeners[address])
}

func base(label string, address int, listener net.Listener) string {
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return "http://" + Name(label, address) + "." + Domain + ":" + port
}

// Visits returns the log so far.
func (w *Web) Visits() []Visit {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.visits)
}

func (w *Web) accept(listener net.Listener, address int) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go w.serve(conn, address)
	}
}

func (w *Web) serve(conn net.Conn, address int) {
	defer conn.Close()
	requests := bufio.NewReaderSize(conn, 1024)
	for {
		visit, err := readVisit(requests)
		if err != nil {
			return
		}
		w.mu.Lock()
		visit.Time, visit.Address = time.Now(), address
		w.visits = append(w.visits, visit)
		w.mu.Unlock()

		reply := w.site(visit)
		select {
		case <-time.After(reply.Delay):
		case <-w.stopped:
			return
		}
		switch {
		case reply.Reset:
			_ = conn.(*net.TCPConn).SetLinger(0)
			return
		case reply.Silence:
			_, _ = io.Copy(io.Discard, conn) // until the client leaves
			return
		}
		if _, err := io.WriteString(conn, reply.text(visit)); err != nil {
			return
		}
	}
}

func readVisit(requests *bufio.Reader) (v Visit, err error) {
	for {
		line, err := requests.ReadString('\n')
		if err != nil || line == "\r\n" {
			return v, err
		}
		if rest, ok := strings.CutPrefix(line, "GET "); ok {
			v.Path, _, _ = strings.Cut(rest, " ")
		} else if rest, ok := strings.CutPrefix(line, "Host: "); ok {
			v.Name, _, _ = strings.Cut(rest, ".")
		}
	}
}

func (r Reply) text(v Visit) string {
	status, header, body := r.Status, "", ""
	switch {
	case r.Location != "":
		status, header = http.StatusFound, "Location: "+r.Location+"\r\n"
	case status != 0:
	case v.ForRobots():
		status = http.StatusNotFound
	default:
		status, body = http.StatusOK, Body(v.Name+v.Path)
	}
	return fmt.Sprintf("HTTP/1.1 %d %s\r\n%sContent-Length: %d\r\n\r\n%s", status, http.StatusText(status), header, len(body), body)
}
