package lanes

import (
	"cmp"

	"github.com/urlflow/urlflow/adapters/internal/checksum"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// earlierOf is nil unless an earlier run has a body for the URL.
func (c *Config) earlierOf(url string) (*results.Earlier, error) {
	if c.Earlier == nil {
		return nil, nil
	}
	return c.Earlier(url)
}

// mayTrust reports whether the server's word will do for an earlier body, which cannot be
// held against any checksum but its SHA-256.
func mayTrust(earlier *results.Earlier, sum checksum.Sum) bool {
	return earlier != nil && sum.OtherHash() == nil && sum.Check(earlier.SHA256[:]) == nil
}

// repeated returns the body that a result describes if its fetcher repeats another run's
// NotModified. It fails the result if that body cannot be shown to have the row's checksum.
func repeated(result *core.Result, earlier *results.Earlier, sum checksum.Sum) *results.Earlier {
	if earlier == nil || earlier.SHA256 != result.SHA256 {
		earlier = &results.Earlier{Size: result.Size, SHA256: result.SHA256}
	}
	if !mayTrust(earlier, sum) {
		result.Outcome, result.Exchange = core.ChecksumMismatch, nil
		result.Error = "only the SHA-256 of the body is known, and it is not the row's checksum"
		return nil
	}
	return earlier
}

// unchanged makes a result that of the earlier body. A 304 need not repeat the headers,
// and the next run will want them.
func unchanged(result *core.Result, earlier *results.Earlier) {
	if result.Outcome == core.NotModified {
		result.ContentType = cmp.Or(earlier.ContentType, result.ContentType)
		result.ETag, result.LastModified = cmp.Or(result.ETag, earlier.Version.ETag), cmp.Or(result.LastModified, earlier.Version.LastModified)
	}
	result.Outcome, result.Size, result.SHA256, result.Unread = core.NotModified, earlier.Size, earlier.SHA256, false
}
