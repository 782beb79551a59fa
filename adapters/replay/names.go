package replay

import (
	"github.com/urlflow/urlflow/adapters/internal/warcfield"
)

// name is something that a record may be asked for by.
type name struct {
	role role
	text string
}

type role uint8

const (
	// answerTo is the URL that was asked for, of the capture that its row ended with.
	answerTo role = iota
	// metAt is the URL of a capture that a chain of redirects met.
	metAt
	// failureOf is the URL of a row whose failure urlflow has recorded.
	failureOf
	// spelledLike is the URL of any capture, in its [loose] spelling.
	spelledLike
	recordID
	payloadDigest
	// otherMethod is the URL of a request that is no GET, and an id that it has or names.
	otherMethod
	// segment is the id of a record, and the number of one of its continuations.
	segment
)

func requestName(url, id string) name    { return name{otherMethod, loose(url) + " " + id} }
func segmentName(id, number string) name { return name{segment, id + " " + number} }

func (c *capture) names() (names []name) {
	switch {
	case c.kind == "continuation":
		return []name{segmentName(bare(c.header.Get("WARC-Segment-Origin-ID")), c.header.Get("WARC-Segment-Number"))}
	case c.url == "":
		return nil
	case c.kind == "metadata":
		return []name{{failureOf, c.url}}
	case c.kind == "request":
		return c.requestNames()
	case c.kind != "response" && c.kind != "resource" && c.kind != "revisit":
		return nil
	case c.requested != "":
		names = []name{{answerTo, c.requested}, {metAt, c.url}}
	case c.header.Get(warcfield.Hop) != "":
		names = []name{{metAt, c.url}}
	default:
		names = []name{{answerTo, c.url}}
	}
	names = append(names, name{spelledLike, loose(c.url)})
	if id := c.id(); id != "" {
		names = append(names, name{recordID, id})
	}
	if d := c.digest(); d.known() && c.kind != "revisit" {
		names = append(names, d.name())
	}
	return names
}

// requestNames are the same for a request and its answer in one at least, whichever names the other.
func (c *capture) requestNames() (names []name) {
	for _, id := range append(c.links(), c.id()) {
		if id != "" {
			names = append(names, requestName(c.url, id))
		}
	}
	return names
}
