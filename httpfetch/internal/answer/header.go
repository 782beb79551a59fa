// Package answer has the rules for what an HTTP answer means, whether it comes from a
// server or from an archive.
package answer

import (
	"net/http"

	"github.com/urlflow/urlflow/core"
)

// maxValidatorBytes keeps a server from filling the results.
const maxValidatorBytes = 1 << 10

// Describe puts what a head says into a result.
func Describe(resp *http.Response, result *core.Result) {
	result.Status, result.ContentType = resp.StatusCode, Field(resp.Header, "Content-Type")
	result.ETag, result.LastModified = validator(resp.Header, "Etag"), validator(resp.Header, "Last-Modified")
}

// validator returns a header that could be sent back, or nothing.
func validator(header http.Header, name string) string {
	if value := Field(header, name); len(value) <= maxValidatorBytes {
		return value
	}
	return ""
}

// Field is Get for a name in canonical form, which that spends most of its time checking.
func Field(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}
