package lists

import (
	"errors"
	"net/url"
	"path"
	"strconv"
	"strings"
)

// errBase does not quote the URL, which may hold credentials.
var errBase = errors.New("--base-url: must be an http or https URL, such as https://example.com/data/")

// parseBase returns the URL of the folder that text means.
func parseBase(text string) (*url.URL, error) {
	if text = strings.TrimSpace(text); !hasScheme(text) && StartsWithHost(text) {
		text = "https://" + text
	}
	base, err := url.Parse(text)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, errBase
	}
	if _, err := strconv.ParseUint(base.Port(), 10, 16); base.Port() != "" && err != nil {
		return nil, errBase
	}
	if _, last := path.Split(base.Path); !namesManifest(last) {
		base = base.JoinPath("/")
	}
	return base, nil
}

// namesManifest reports whether a URL that ends in name is that of a list, not of a folder.
func namesManifest(name string) bool {
	name = unpackedName(name)
	switch path.Ext(name) {
	case ".html", ".md5", ".sha1", ".sha256":
		return true
	}
	isSums := strings.HasSuffix(name, "sums") && (strings.HasPrefix(name, "sha") || strings.HasPrefix(name, "md5"))
	return isSums || formatByName(name) != "" || isNamedParquet(name)
}

// hasScheme tells a URL from a path, which may have a colon too.
func hasScheme(text string) bool {
	scheme, rest, found := strings.Cut(text, ":")
	if strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https") {
		return found
	}
	return strings.HasPrefix(rest, "//") && !strings.ContainsAny(scheme, `/\? `)
}

// resolver gives the rows of a reader with their paths made URLs.
type resolver struct {
	Reader
	base *url.URL
	// literal is set if the cells are names of files, in which no character is special.
	literal bool
}

// resolving wraps a reader whose URL column has this name, or none.
func (s *source) resolving(r Reader, urlColumn string) Reader {
	if s.base == nil {
		return r
	}
	return resolver{r, s.base, urlColumn != "" && namingOf(urlColumn) < namedLikeURL}
}

func (r resolver) Next() (Row, error) {
	row, err := r.Reader.Next()
	if err != nil || row.Problem != "" || row.URL == "" || hasScheme(row.URL) {
		return row, err
	}
	switch slashed := strings.ReplaceAll(row.URL, `\`, "/"); {
	case strings.HasPrefix(row.URL, "//"):
		row.URL = r.base.Scheme + ":" + row.URL // another host, so it gets neither credentials nor query
	case strings.HasPrefix(slashed, "//"), isLetter(slashed[0]) && strings.HasPrefix(slashed[1:], ":/"):
		row = badRow([]byte(row.URL), row.Line, "the path is on a Windows drive or share, not under --base-url")
	default:
		row.URL = r.resolve(slashed)
	}
	return row, nil
}

func (r resolver) resolve(text string) string {
	relative := &url.URL{Path: text}
	if !r.literal {
		relative = reference(text)
	}
	// S3 and others read a plus in a path as a space.
	relative.RawPath = strings.ReplaceAll(relative.EscapedPath(), "+", "%2B")
	resolved := r.base.ResolveReference(relative)
	resolved.Fragment = ""
	resolved.RawQuery = strings.Trim(relative.RawQuery+"&"+r.base.RawQuery, "&")
	return resolved.String()
}

// reference reads text that may be a file's name or a relative URL. Only what a name
// seldom holds is taken for URL syntax: sound escapes, and a query with a value.
func reference(text string) *url.URL {
	relative := &url.URL{Path: text}
	if before, query, _ := strings.Cut(text, "?"); strings.Contains(query, "=") {
		relative.Path = before
		relative.RawQuery, _, _ = strings.Cut(query, "#")
	}
	if unescaped, err := url.PathUnescape(relative.Path); err == nil {
		relative.Path, relative.RawPath = unescaped, relative.Path
	}
	return relative
}
