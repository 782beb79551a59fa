package spool

import (
	"sync"
	"sync/atomic"
)

// Traffic is a look at the bodies that are arriving.
type Traffic struct {
	// Received counts all bytes that were written, whatever became of them.
	Received int64
	// Left is what the large bodies still lack, as far as their sizes are known.
	Left int64
	// Longest is the one that lacks most or, if no size is known, the largest. It is
	// zero if no large body is arriving.
	Longest Transfer
}

// Transfer is how far a body has come. Size is zero if it is not known.
type Transfer struct {
	URL        string
	Done, Size int64
}

func (t Transfer) left() int64 { return max(t.Size-t.Done, 0) }

// transfer is a [Transfer] that other goroutines may read.
type transfer struct {
	url        string
	done, size atomic.Int64
}

// transfers has the large bodies that are being written.
type transfers struct {
	received atomic.Int64
	open     sync.Map // of *transfer
}

// Traffic may be called from any goroutine.
func (s *Spool) Traffic() Traffic {
	traffic := Traffic{Received: s.transfers.received.Load()}
	for key := range s.transfers.open.Range {
		open, _ := key.(*transfer)
		t, longest := Transfer{open.url, open.done.Load(), open.size.Load()}, traffic.Longest
		if traffic.Left += t.left(); t.left() > longest.left() || t.left() == longest.left() && t.Done > longest.Done {
			traffic.Longest = t
		}
	}
	return traffic
}

// show counts bytes that have been written.
func (b *Body) show(written int) {
	b.spool.transfers.received.Add(int64(written))
	if b.transfer == nil && max(b.size, b.head.Size) > bodyMemory {
		b.transfer = &transfer{url: b.terms.URL}
		b.transfer.size.Store(b.head.Size)
		b.spool.transfers.open.Store(b.transfer, nil)
	}
	if b.transfer != nil {
		b.transfer.done.Store(b.size)
	}
}

func (b *Body) hide() {
	if b.transfer != nil {
		b.spool.transfers.open.Delete(b.transfer)
		b.transfer = nil
	}
}
