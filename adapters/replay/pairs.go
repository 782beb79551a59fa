package replay

import (
	"hash/maphash"
	"slices"
)

const (
	// maxApart is how many requests and answers may surely lie between the two halves of a pair.
	maxApart = 1024
	// maxHalves of one URL are paired at a time, each by up to maxIDs of the ids that it has or names.
	maxHalves, maxIDs = 256, 8
)

// half is a request or an answer.
type half struct {
	isRequest, notGET bool
	// number is that of an answer's place.
	number int
	ids    []uint64
}

// pairs marks the answers to other methods than GET that only their order in a file gives away.
type pairs struct {
	index *index
	// These have the halves of each URL, by its hash. One that stays in older is settled.
	recent, older map[uint64][]half
	count         int
}

func newPairs(x *index) *pairs {
	return &pairs{index: x, recent: map[uint64][]half{}, older: map[uint64][]half{}}
}

func (p *pairs) add(c *capture, h half) {
	for _, id := range append([]string{c.id()}, c.links()...) {
		if id != "" && len(h.ids) < maxIDs {
			h.ids = append(h.ids, maphash.String(p.index.seed, id))
		}
	}
	url := maphash.String(p.index.seed, loose(c.url))
	halves, isOlder := p.older[url]
	if delete(p.older, url); !isOlder {
		halves = p.recent[url]
	}
	if halves = append(halves, h); len(halves) == maxHalves {
		p.settle(halves)
		halves = nil
	}
	p.recent[url] = halves
	if p.count++; p.count%maxApart == 0 {
		p.age()
	}
}

func (p *pairs) age() {
	for _, halves := range p.older {
		p.settle(halves)
	}
	clear(p.older)
	p.recent, p.older = p.older, p.recent
}

func (p *pairs) finish() {
	p.age()
	p.age()
}

// settle pairs the halves of one URL. Those that name each other are found by their names later.
func (p *pairs) settle(all []half) {
	if !slices.ContainsFunc(all, half.isOtherMethod) {
		return
	}
	halves := slices.DeleteFunc(slices.Clone(all), func(h half) bool { return slices.ContainsFunc(all, h.isLinkedTo) })
	var single []half
	for len(halves) > 0 {
		n := 1
		for n < len(halves) && halves[n].isRequest != halves[n-1].isRequest {
			n++
		}
		run := halves[:n]
		// Writers put either half first. Where both would fit, it is the request.
		if halves = halves[n:]; n%2 == 1 && !run[0].isRequest {
			single, run = append(single, run[0]), run[1:]
		}
		for ; len(run) > 1; run = run[2:] {
			p.mark(run[:2])
		}
		single = append(single, run...)
	}
	p.mark(single)
}

// mark takes each of the answers to be that of any of the requests.
func (p *pairs) mark(halves []half) {
	notGET := slices.ContainsFunc(halves, half.isOtherMethod)
	for _, h := range halves {
		if !h.isRequest && h.number < len(p.index.places) { // a damaged one is gone
			p.index.places[h.number].notGET = notGET
		}
	}
}

func (h half) isOtherMethod() bool { return h.notGET }

func (h half) isLinkedTo(other half) bool {
	return h.isRequest != other.isRequest && slices.ContainsFunc(h.ids, func(id uint64) bool { return slices.Contains(other.ids, id) })
}
