package since

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// maxLine holds the longest row of input with every byte escaped.
const maxLine = 16 << 20

// parse returns an empty line for text that is no result.
func parse(text []byte) (line results.Line) {
	if json.Unmarshal(text, &line) != nil {
		return results.Line{}
	}
	return line
}

// bodyOf is nil unless the line is a success with a digest. The URL is not yet normalised.
func bodyOf(line *results.Line) *results.Earlier {
	digest, err := hex.DecodeString(line.SHA256)
	if !line.Outcome.Success() || err != nil || len(digest) != sha256.Size || line.Size == nil || *line.Size < 0 {
		return nil
	}
	return &results.Earlier{
		Version:     versionOf(line),
		ContentType: line.ContentType, Size: *line.Size, SHA256: [sha256.Size]byte(digest),
	}
}

// versionOf leaves out the validators by which a server would miss a change.
func versionOf(line *results.Line) core.Version {
	v := core.Version{URL: cmp.Or(line.FinalURL, line.URL)}
	if line.Status == http.StatusPartialContent {
		return v // they are of the whole file, and the body may be a part
	}
	if !strings.ContainsRune(line.ETag, utf8.RuneError) { // JSON has lost its bytes
		v.ETag = line.ETag
	}
	// A page may change again within the second that its date names. The start of 1970 is
	// what a server says that does not know.
	if date, err := http.ParseTime(line.LastModified); err == nil && date.Unix() > 1 && line.FetchedAt.Sub(date) >= time.Second {
		v.LastModified = line.LastModified
	}
	return v
}

// urlWithBody returns the URL of a line that seems to have a body, or nil. Decoding every line
// would take five times as long, so it goes by how urlflow writes them where it can: the URL
// comes first, and only a success has a digest before its row's own columns.
func urlWithBody(text []byte) []byte {
	digestAt := bytes.Index(text, []byte(`sha256"`))
	if digestAt < 0 {
		return nil
	}
	rest, ours := bytes.CutPrefix(text[:digestAt], []byte(`{"url":"`))
	url, rest, whole := bytes.Cut(rest, []byte(`"`))
	if ours && whole && bytes.IndexByte(url, '\\') < 0 && bytes.IndexByte(rest, '{') < 0 && bytes.HasSuffix(rest, []byte(`,"`)) {
		return url
	}
	if line := parse(text); bodyOf(&line) != nil {
		return []byte(line.URL)
	}
	return nil
}
