package origin

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

const robotsPath = "/robots.txt"

// Body is what [Pages] serves at a URL.
func Body(url string) string { return "the page at " + url + "\n" }

// Pages answers /robots.txt with 404, and any other path with its [Body] after latency.
func Pages(latency time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == robotsPath {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/plain")
		select {
		case <-time.After(latency):
			fmt.Fprint(w, Body(requestURL(r)))
		case <-r.Context().Done():
		}
	}
}

// Gate is a handler that holds a run at a known point. It serves a number of
// [Pages]; until it is opened, each later one stalls in the middle of its body.
type Gate struct {
	left    atomic.Int64
	stalled atomic.Int64
	opened  chan struct{}
}

// NewGate returns a gate that lets that many pages through.
func NewGate(pages int) *Gate {
	g := &Gate{opened: make(chan struct{})}
	g.left.Store(int64(pages))
	return g
}

// Open lets the stalled pages and all later ones finish. Call it once.
func (g *Gate) Open() { close(g.opened) }

// Stalled is the number of answers that are held now.
func (g *Gate) Stalled() int { return int(g.stalled.Load()) }

func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == robotsPath || g.left.Add(-1) >= 0 {
		Pages(0)(w, r)
		return
	}
	body := Body(requestURL(r))
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprint(w, body[:len(body)/2])
	if err := http.NewResponseController(w).Flush(); err != nil {
		return
	}
	g.stalled.Add(1)
	defer g.stalled.Add(-1)
	select {
	case <-g.opened:
		fmt.Fprint(w, body[len(body)/2:])
	case <-r.Context().Done():
		panic(http.ErrAbortHandler) // returning would pass half a body off as whole
	}
}
