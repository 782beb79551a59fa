// Package results is the format of results.jsonl.
package results

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
)

// File is the name of the results in an output folder.
const File = "results.jsonl"

// Line is one result. Pointers mark the fields for which zero is a value.
type Line struct {
	URL          string          `json:"url"`
	Host         string          `json:"host,omitempty"`
	Outcome      core.Outcome    `json:"outcome"`
	Status       int             `json:"status,omitempty"`
	FinalURL     string          `json:"final_url,omitempty"`
	ContentType  string          `json:"content_type,omitempty"`
	ETag         string          `json:"etag,omitempty"`
	LastModified string          `json:"last_modified,omitempty"`
	Attempts     int             `json:"attempts,omitempty"`
	FetchedAt    time.Time       `json:"fetched_at,omitzero"`
	DurationMS   *int64          `json:"duration_ms,omitempty"`
	Error        string          `json:"error,omitempty"`
	Size         *int64          `json:"size,omitempty"`
	SHA256       string          `json:"sha256,omitempty"`
	Path         string          `json:"path,omitempty"`
	Offset       *int64          `json:"offset,omitempty"`
	Meta         json.RawMessage `json:"meta,omitempty"`
}

// NewLine describes a result, all but where its body is stored.
func NewLine(host string, entry core.Entry, result core.Result) Line {
	line := Line{
		URL:          entry.URL,
		Host:         host,
		Outcome:      result.Outcome,
		Status:       result.Status,
		FinalURL:     result.FinalURL,
		ContentType:  result.ContentType,
		ETag:         result.ETag,
		LastModified: result.LastModified,
		Attempts:     result.Attempts,
		Error:        result.Error,
		Meta:         json.RawMessage(entry.Meta),
	}
	if !result.FetchedAt.IsZero() {
		line.FetchedAt = result.FetchedAt.UTC().Truncate(time.Millisecond)
		line.DurationMS = new(result.Duration.Milliseconds())
	}
	if result.Measured() {
		line.Size = new(result.Size)
		line.SHA256 = string(hex.AppendEncode(make([]byte, 0, 2*len(result.SHA256)), result.SHA256[:]))
	}
	return line
}

// NewEncoder returns an encoder that writes one line for each value, with URLs
// left readable.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Transient reports whether the URL failed in a way that may pass.
func (l *Line) Transient() bool { return hostpolicy.MayPass(string(l.Outcome), l.Status) }
