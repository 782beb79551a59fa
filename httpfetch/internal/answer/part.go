package answer

import (
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

// UnknownSize is the total of a file whose server does not give it.
const UnknownSize = math.MaxInt64

// Part is the bytes from First to Last, both included, of a file of Total bytes.
type Part struct{ First, Last, Total int64 }

// Size is how many bytes the part has.
func (p Part) Size() int64 { return min(p.Last, p.Total-1) - p.First + 1 }

// ContentRange reads RFC 9110, section 14.4. APIs also count items in it, with a unit of
// their own or with none, so one without a unit is in bytes only if the length agrees.
func ContentRange(header http.Header) (p Part, inBytes, ok bool) {
	text := strings.ToLower(Field(header, "Content-Range"))
	if text == "" {
		return Part{}, false, false
	}
	numbers := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyz")
	unit := text[:len(text)-len(numbers)]
	span, total, _ := strings.Cut(strings.TrimLeft(numbers, " =:"), "/")
	first, last, _ := strings.Cut(span, "-")
	p = Part{offset(first, -1), offset(last, -1), offset(total, UnknownSize)}
	ok = 0 <= p.First && p.First <= p.Last && p.First < p.Total || p == Part{0, -1, 0}
	return p, ok && (unit == "bytes" || unit == "" && p.Size() == offset(Field(header, "Content-Length"), -1)), ok
}

func offset(text string, otherwise int64) int64 {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 63)
	if err != nil {
		return otherwise
	}
	return int64(n)
}

// IsPart reports whether a header says that its body is less than the file.
func IsPart(header http.Header) bool {
	p, inBytes, _ := ContentRange(header)
	return inBytes && p.Size() < p.Total || HasSeveralParts(header)
}

// HasSeveralParts reports whether a body is a list of parts.
func HasSeveralParts(header http.Header) bool { return mediaType(header) == "multipart/byteranges" }

// covers reports whether p has all that a request's Range asks for, which is the
// whole file if there is none.
func (p Part) covers(asked string) bool {
	_, span, _ := strings.Cut(asked, "=")
	switch first, last, _ := strings.Cut(span, "-"); {
	case asked == "":
		return p.Size() == p.Total
	case p.Total == UnknownSize || strings.Contains(span, ","):
		return true // the user has to judge
	case strings.TrimSpace(first) == "":
		return p.Last >= p.Total-1 && p.Size() >= min(offset(last, 0), p.Total)
	default:
		return p.First <= offset(first, 0) && p.Last >= min(offset(last, UnknownSize), p.Total-1)
	}
}

// PromisedSize returns how many bytes an answer's body must have, by its
// Content-Range, to be all that was asked for. It fails if no body can be.
func PromisedSize(resp *http.Response, asked string) (int64, error) {
	partial := resp.StatusCode == http.StatusPartialContent
	switch p, inBytes, ok := ContentRange(resp.Header); {
	case !inBytes && asked == "" && (partial && (!ok || !p.covers("")) || HasSeveralParts(resp.Header)):
		return 0, failure.Transient(core.Truncated, "the server answered %d with a part, or without showing that it sent the whole", resp.StatusCode)
	case !inBytes:
		return 0, nil
	case p.covers(asked):
		return p.Size(), nil
	case !partial && p.Total != UnknownSize:
		return p.Total, nil // the header may be a stray one on the whole file
	case !partial && p.First == 0:
		return 0, nil
	default:
		return 0, failure.Transient(core.Truncated, "the server sent only a part of the file: %s", resp.Header.Get("Content-Range"))
	}
}

// CheckSize holds a body's sizes, as it was sent and as it was saved, against its [PromisedSize].
func CheckSize(promised, sent, saved int64) error {
	// A proxy that packs a body leaves its range as it was.
	if sent < promised && saved != promised {
		return failure.Transient(core.Truncated, "the body ended after %d of the %d bytes that its Content-Range gives", sent, promised)
	}
	return nil
}
