package harness

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"
)

// Result is a line of results.jsonl. It does not share the product's type, so
// that a renamed field or outcome fails the tests as it would a user's script.
type Result struct {
	URL          string          `json:"url"`
	Host         string          `json:"host"`
	Outcome      string          `json:"outcome"`
	Status       int             `json:"status"`
	FinalURL     string          `json:"final_url"`
	ContentType  string          `json:"content_type"`
	ETag         string          `json:"etag"`
	LastModified string          `json:"last_modified"`
	Attempts     int             `json:"attempts"`
	FetchedAt    time.Time       `json:"fetched_at"`
	DurationMS   int64           `json:"duration_ms"`
	Error        string          `json:"error"`
	Size         int64           `json:"size"`
	SHA256       string          `json:"sha256"`
	Path         string          `json:"path"`
	Offset       int64           `json:"offset"`
	Meta         json.RawMessage `json:"meta"`
}

// Describes reports whether the result's size and digest are those of body.
func (r Result) Describes(body string) bool {
	return r.Size == int64(len(body)) && r.SHA256 == fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
}

func parseResults(text []byte) ([]Result, error) {
	var results []Result
	for line := range bytes.Lines(text) {
		if !bytes.HasSuffix(line, []byte("\n")) || !json.Valid(line) {
			return nil, fmt.Errorf("line %d is torn: %q", len(results)+1, line)
		}
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		var result Result
		if err := decoder.Decode(&result); err != nil {
			return nil, fmt.Errorf("line %d: %w", len(results)+1, err)
		}
		results = append(results, result)
	}
	return results, nil
}

// oneEach indexes results by URL, and requires one for each of urls and no other.
func oneEach(results []Result, urls []string) (map[string]Result, error) {
	byURL := make(map[string]Result, len(results))
	for _, result := range results {
		if _, doubled := byURL[result.URL]; doubled {
			return nil, fmt.Errorf("%q has two results", result.URL)
		}
		byURL[result.URL] = result
	}
	for _, url := range urls {
		if _, ok := byURL[url]; !ok {
			return nil, fmt.Errorf("%q has no result", url)
		}
	}
	if len(results) != len(urls) {
		return nil, fmt.Errorf("%d results for %d URLs", len(results), len(urls))
	}
	return byURL, nil
}
