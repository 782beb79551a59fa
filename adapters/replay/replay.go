// Package replay is a fetcher that answers from WARC files, urlflow's own or
// another tool's, so that a run can be repeated without a network.
//
// The index knows only where records are and what they may be asked for by. Whether
// one is of use shows when it is played, and if it is not, the one before it is tried.
package replay

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"

	"github.com/urlflow/urlflow/adapters/internal/backend"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
)

// Config says which archives to answer from.
type Config struct {
	// Paths are WARC files, or folders that hold them.
	Paths []string
	// Normalize gives equal URLs one spelling, or says why a text is no URL.
	Normalize func(url string) (string, error)
	Rules     Rules
	// Tags are the robots tags that are obeyed.
	Tags   hostpolicy.RobotsTags
	Logger *slog.Logger
}

// Rules are those by which a live run reads an answer. An error that is the URL's
// own has the method Ending() core.Outcome.
type Rules interface {
	// Read reads the head of an answer. Its Body is without chunks.
	Read(block io.Reader) (*http.Response, error)
	// InDoubt returns the text of a body that may be whole, or the start of chunks that were cut.
	InDoubt(resp *http.Response) (text string, is bool)
	// Describe puts what a head says into a result.
	Describe(resp *http.Response, result *core.Result)
	// Judge returns where a redirect leads from url, after that many others. It fails
	// if the head is that of neither a redirect nor the resource.
	Judge(resp *http.Response, url string, hops int) (next string, err error)
	// Body decodes the answer from final, to which first has led. Reading fails if a layer
	// is over limit or the body is not whole. One that isResult, as urlflow's own are, is given as it is.
	Body(resp *http.Response, first, final string, limit int64, isResult bool) (io.ReadCloser, error)
}

// Fetcher is safe for concurrent use.
type Fetcher struct {
	config Config
	index  *index
	// slots bounds the open files and their buffers.
	slots chan struct{}
}

var _ core.Fetcher = (*Fetcher)(nil)

// New reads all the archives once, to learn where each URL is.
func New(config Config) (*Fetcher, error) {
	const atOnce = 16
	if len(config.Paths) == 0 {
		return nil, errors.New("no WARC file is given")
	}
	f := &Fetcher{config: config, index: newIndex(), slots: make(chan struct{}, atOnce)}
	for _, path := range config.Paths {
		files, err := warcFiles(path)
		for i := 0; err == nil && i < len(files); i++ {
			err = f.scan(files[i])
		}
		if err != nil {
			return nil, err
		}
	}
	f.index.seal()
	return f, nil
}

// ProcessURL implements [core.Fetcher]. A result's FetchedAt is the record's date.
func (f *Fetcher) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	select {
	case f.slots <- struct{}{}:
		defer func() { <-f.slots }()
	case <-ctx.Done():
		return core.Result{}, ctx.Err()
	}
	p := &playback{Fetcher: f, request: req, sink: body, result: core.Result{Attempts: req.Attempts + 1}}
	err := p.follow(ctx)
	if err == nil && p.result.Outcome != "" {
		return p.result, ctx.Err()
	}
	return backend.Conclude(ctx, p.result, err)
}
