package core_test

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/urlflow/urlflow/core"
)

// library is a fetcher that answers from memory.
type library map[string]string

func (l library) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	if err := ctx.Err(); err != nil {
		return core.Result{}, err
	}
	result := core.Result{Outcome: core.OK, Attempts: req.Attempts + 1}
	switch page, found := l[req.URL]; {
	case !found:
		result.Outcome, result.Status, result.Error = core.HTTPError, 404, "the library has no such page"
	case req.MaxBody > 0 && int64(len(page)) > req.MaxBody:
		result.Outcome, result.Error = core.TooLarge, "the page is over the size cap"
	default:
		_, err := io.WriteString(body, page)
		return result, err
	}
	return result, nil
}

type textSink struct{ strings.Builder }

func (s *textSink) Rewind() error { s.Reset(); return nil }

// A failed download is a result, not an error.
func ExampleFetcher() {
	var fetcher core.Fetcher = library{"https://example.com/": "Hello"}
	for _, url := range []string{"https://example.com/", "https://example.com/gone"} {
		var body textSink
		result, err := fetcher.ProcessURL(context.Background(), core.Request{URL: url}, &body)
		fmt.Printf("%s %q %v\n", result.Outcome, body.String(), err)
	}
	// Output:
	// ok "Hello" <nil>
	// http_error "" <nil>
}
