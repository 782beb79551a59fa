package flowapp

import (
	"log/slog"
	"time"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

const fetcherGroup = `group:"fetchers"`

// ProvideFetcher returns an option for [Main] that adds a fetcher. constructor is
// an fx constructor of a [FetcherFactory], so it may take whatever other options provide.
func ProvideFetcher(constructor any) fx.Option {
	return fx.Provide(fx.Annotate(constructor, fx.ResultTags(fetcherGroup)))
}

// FetcherFactory offers a fetcher under a name, for --fetcher and for a Flow spec.
type FetcherFactory struct {
	Name string
	// Options are the fetcher's own settings, with their defaults. Users set them
	// with --fetcher-option NAME=VALUE. A Flow spec can too, and anyone who reaches
	// the companion can send one, so none should name a program to run.
	Options map[string]string
	// Unpaced says that the fetcher does not keep to --rate, and may be given a
	// host's URLs as fast as it takes them.
	Unpaced bool
	// UsesQueue says that the fetcher follows [core.Request.Queue], or passes each
	// request on whole to one that does, and returns that one's deferrals. Any other
	// is given no queue, and at most --host-concurrency calls at a time for a host.
	UsesQueue bool
	// New builds the fetcher, if it is chosen or wrapped. A fetcher that is an
	// io.Closer is closed when the program ends, perhaps more than once. On Flow, it is
	// also closed and built again when settings other than the limits of pace and size
	// change, while its downloads may still be under way.
	New func(FetcherEnv) (core.Fetcher, error)
}

// FetcherEnv is what the program offers a fetcher that is being built.
type FetcherEnv struct {
	// Options has a value for each of the factory's.
	Options map[string]string
	// Pacer keeps to --rate and the limits of concurrency, for the whole process.
	Pacer *httpfetch.Pacer
	// Build builds another fetcher by name, to be wrapped. It may be called only
	// during New, and the program closes what it returns.
	Build  func(name string) (core.Fetcher, error)
	Logger *slog.Logger

	// These are the settings of the same names. --timeout 0 comes as a century.
	Timeout   time.Duration
	Retries   int
	UserAgent string

	settings settings.Settings
}
