package flowapp

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/adapters/describe"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

// fetcherFactory offers a fetcher under a name. Only the chosen one is built.
type fetcherFactory struct {
	name  string
	build func() (backend, error)
}

// backend is a fetcher, with what the lanes and the time left must know of it.
type backend struct {
	fetcher core.Fetcher
	// rate is the requests a second that it allows one host; 0 if it is not paced.
	rate float64
}

// fetchers provides the backend that the settings name.
func fetchers() fx.Option {
	const group = `group:"fetchers"`
	return fx.Provide(
		fx.Annotate(httpFactory, fx.ResultTags(group)),
		fx.Annotate(describeFactory, fx.ResultTags(group)),
		fx.Annotate(chooseBackend, fx.ParamTags(group)),
	)
}

func chooseBackend(factories []fetcherFactory, s settings.Settings) (backend, error) {
	var known []string
	for _, factory := range factories {
		if factory.name == s.Fetcher {
			return factory.build()
		}
		known = append(known, factory.name)
	}
	slices.Sort(known)
	return backend{}, usageError{fmt.Errorf("--fetcher %q: must be one of %s", s.Fetcher, strings.Join(known, ", "))}
}

func httpFactory(lifecycle fx.Lifecycle, s settings.Settings, logger *slog.Logger) fetcherFactory {
	return fetcherFactory{name: "http", build: func() (backend, error) {
		pacer := httpfetch.NewPacer(httpfetch.Limits{
			Rate:            s.Rate,
			HostConcurrency: s.HostConcurrency,
			Concurrency:     s.Concurrency,
		})
		fetcher, err := httpfetch.New(httpfetch.Config{
			Retries:      s.Retries,
			Timeout:      s.Timeout,
			UserAgent:    s.UserAgent,
			AllowNets:    s.AllowedPrefixes(),
			AllowPrivate: s.AllowPrivate,
			Logger:       logger,
		}, pacer)
		if err != nil {
			return backend{}, err
		}
		lifecycle.Append(fx.StopHook(fetcher.Close))
		return backend{fetcher: fetcher, rate: s.Rate}, nil
	}}
}

func describeFactory() fetcherFactory {
	return fetcherFactory{name: "describe", build: func() (backend, error) {
		return backend{fetcher: describe.Fetcher{}}, nil
	}}
}
