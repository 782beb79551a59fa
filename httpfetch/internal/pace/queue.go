package pace

import "container/list"

// queue holds waiting permits in three lines, each oldest first. Those that have
// their connections go before those that have yet to begin. Urgent ones take turns
// with both, so that they are served at once if they are few, and starve no one if
// they are many.
type queue struct {
	urgent, connected, fresh list.List
	// othersNext is set after an urgent permit has had its turn.
	othersNext bool
}

func (q *queue) len() int { return q.urgent.Len() + q.connected.Len() + q.fresh.Len() }

func (q *queue) push(p *Permit) {
	switch {
	case p.Urgent:
		p.line = &q.urgent
	case p.step != toBegin:
		p.line = &q.connected
	default:
		p.line = &q.fresh
	}
	p.place = p.line.PushBack(p)
}

// pop needs a queue that is not empty.
func (q *queue) pop() *Permit {
	line := &q.connected
	if line.Len() == 0 {
		line = &q.fresh
	}
	if line.Len() == 0 || !q.othersNext && q.urgent.Len() > 0 {
		line = &q.urgent
	}
	q.othersNext = line == &q.urgent
	p, _ := line.Front().Value.(*Permit)
	p.leaveQueue()
	return p
}

// each lets visit take the permit out.
func (q *queue) each(visit func(*Permit)) {
	for _, line := range []*list.List{&q.urgent, &q.connected, &q.fresh} {
		for place := line.Front(); place != nil; {
			p, _ := place.Value.(*Permit)
			place = place.Next()
			visit(p)
		}
	}
}

func (p *Permit) leaveQueue() {
	p.line.Remove(p.place)
	p.line, p.place = nil, nil
}
