package httpfetch

import (
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

// unknownSize is the total of a file whose server does not give it.
const unknownSize = math.MaxInt64

// part is the bytes from first to last, both included, of a file of total bytes.
type part struct{ first, last, total int64 }

func (p part) size() int64 { return min(p.last, p.total-1) - p.first + 1 }

// contentRange reads RFC 9110, section 14.4. APIs also count items in it, with a unit of
// their own or with none, so one without a unit is in bytes only if the length agrees.
func contentRange(header http.Header) (p part, inBytes, ok bool) {
	text := strings.ToLower(field(header, "Content-Range"))
	if text == "" {
		return part{}, false, false
	}
	numbers := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyz")
	unit := text[:len(text)-len(numbers)]
	span, total, _ := strings.Cut(strings.TrimLeft(numbers, " =:"), "/")
	first, last, _ := strings.Cut(span, "-")
	p = part{offset(first, -1), offset(last, -1), offset(total, unknownSize)}
	ok = 0 <= p.first && p.first <= p.last && p.first < p.total || p == part{0, -1, 0}
	return p, ok && (unit == "bytes" || unit == "" && p.size() == offset(field(header, "Content-Length"), -1)), ok
}

func offset(text string, otherwise int64) int64 {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 63)
	if err != nil {
		return otherwise
	}
	return int64(n)
}

// isPart reports whether a header says that its body is less than the file.
func isPart(header http.Header) bool {
	p, inBytes, _ := contentRange(header)
	return inBytes && p.size() < p.total || hasSeveralParts(header)
}

func hasSeveralParts(header http.Header) bool { return mediaType(header) == "multipart/byteranges" }

// covers reports whether p has all that a request's Range asks for, which is the
// whole file if there is none.
func (p part) covers(asked string) bool {
	_, span, _ := strings.Cut(asked, "=")
	switch first, last, _ := strings.Cut(span, "-"); {
	case asked == "":
		return p.size() == p.total
	case p.total == unknownSize || strings.Contains(span, ","):
		return true // the user has to judge
	case strings.TrimSpace(first) == "":
		return p.last >= p.total-1 && p.size() >= min(offset(last, 0), p.total)
	default:
		return p.first <= offset(first, 0) && p.last >= min(offset(last, unknownSize), p.total-1)
	}
}

// promisedSize returns how many bytes an answer's body must have, by its
// Content-Range, to be all that was asked for. It fails if no body can be.
func promisedSize(resp *http.Response, asked string) (int64, error) {
	partial := resp.StatusCode == http.StatusPartialContent
	switch p, inBytes, ok := contentRange(resp.Header); {
	case !inBytes && asked == "" && (partial && (!ok || !p.covers("")) || hasSeveralParts(resp.Header)):
		return 0, failure.Transient(core.Truncated, "the server answered %d with a part, or without showing that it sent the whole", resp.StatusCode)
	case !inBytes:
		return 0, nil
	case p.covers(asked):
		return p.size(), nil
	case !partial && p.total != unknownSize:
		return p.total, nil // the header may be a stray one on the whole file
	case !partial && p.first == 0:
		return 0, nil
	default:
		return 0, failure.Transient(core.Truncated, "the server sent only a part of the file: %s", resp.Header.Get("Content-Range"))
	}
}
