package httpfetch

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/answer"
	"github.com/urlflow/urlflow/httpfetch/internal/decode"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// maxVersionBytes keeps a server from filling what a sink stores.
const maxVersionBytes = 8 << 10

// errNotTheRest ends an exchange whose answer cannot be joined to the partial body. The
// request is made again, for the whole.
var errNotTheRest = errors.New("the answer is not the rest of the body")

// partial is what the sink holds of a body. Its methods are the rules by which the rest
// may be joined to it: RFC 9110, sections 13.1.5 and 15.3.7.3.
type partial struct {
	size int64
	head core.Head
}

func (p *partial) resumable() bool { return p.size > 0 && p.head.Version != core.Version{} }

func (p *partial) giveUp() { p.head.Version = core.Version{} }

// versionOf is zero unless an answer has a strong validator, and may be asked for in parts.
func versionOf(url string, header http.Header) core.Version {
	v := core.Version{
		URL: url, ETag: answer.Field(header, "Etag"), LastModified: answer.Field(header, "Last-Modified"),
		ContentEncoding: strings.Join(header["Content-Encoding"], ","),
	}
	if !isStrong(v, answer.Field(header, "Date")) || strings.EqualFold(answer.Field(header, "Accept-Ranges"), "none") ||
		len(v.URL)+len(v.ETag)+len(v.LastModified)+len(v.ContentEncoding) > maxVersionBytes {
		return core.Version{}
	}
	return v
}

// isStrong follows RFC 9110, section 8.8. A date serves only a file without any tag, and
// only if it is old enough that the file cannot have changed again within its second.
func isStrong(v core.Version, date string) bool {
	switch {
	case v.ETag != "":
		return v.ETag != `""` && !strings.HasPrefix(v.ETag, "W/") && !strings.HasPrefix(v.ETag, "w/")
	case v.LastModified == "":
		return false
	}
	modified, err := http.ParseTime(v.LastModified)
	now, nowErr := http.ParseTime(date)
	// The start of 1970 is what a server says that does not know.
	return err == nil && nowErr == nil && modified.Unix() > 1 && now.Sub(modified) >= time.Minute
}

// continuesAt reports whether the rest may be asked for at a hop. A validator means
// nothing for another resource. A signed URL has another query each time, though, so
// that may differ if there are a tag and a size to go by.
func (p *partial) continuesAt(at weburl.Target) bool {
	if !p.resumable() {
		return false
	}
	was, is := p.head.Version.URL, at.String()
	if p.head.Version.ETag != "" && p.head.Size > 0 {
		was, _, _ = strings.Cut(was, "?")
		is, _, _ = strings.Cut(is, "?")
	}
	return was == is
}

func (p *partial) askForRest(header http.Header) {
	v := p.head.Version
	header.Set("Range", "bytes="+strconv.FormatInt(p.size, 10)+"-")
	header.Set("If-Range", cmp.Or(v.ETag, v.LastModified))
	if len(decode.Codings([]string{v.ContentEncoding})) == 0 {
		header.Set("Accept-Encoding", "identity")
	}
}

// isReplacedBy reports whether a 2xx answer to a request for the rest is surely a whole
// body. Some servers send a part with a 200, and say nothing of it.
func (p *partial) isReplacedBy(resp *http.Response) bool {
	return resp.StatusCode == http.StatusOK && !answer.IsPart(resp.Header) && p.head.Size > 0 && resp.ContentLength == p.head.Size
}

// joins returns the part that an answer holds, if it follows the partial body and is
// of the same version. Some servers ignore If-Range, so their word is not taken for that.
func (p *partial) joins(resp *http.Response) (next answer.Part, ok bool) {
	v, header := p.head.Version, resp.Header
	next, inBytes, _ := answer.ContentRange(header)
	modified := answer.Field(header, "Last-Modified")
	return next, resp.StatusCode == http.StatusPartialContent && inBytes && !answer.HasSeveralParts(header) &&
		next.First == p.size && next.Total != answer.UnknownSize && cmp.Or(p.head.Size, next.Total) == next.Total &&
		(resp.ContentLength < 0 || resp.ContentLength == next.Size()) &&
		answer.Field(header, "Etag") == v.ETag && (modified == v.LastModified || modified == "" && v.ETag != "") &&
		strings.Join(header["Content-Encoding"], ",") == v.ContentEncoding
}
