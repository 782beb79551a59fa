package flowapp

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/adapters/describe"
	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

// fetcherFactory offers a fetcher under a name. Only the chosen one is built.
type fetcherFactory struct {
	name  string
	paced bool
	build func(settings.Settings, *httpfetch.Pacer) (core.Fetcher, error)
}

// backends builds fetchers. They share one pacer, so a host's limits hold for the
// whole process, and across a change of settings.
type backends struct {
	factories []fetcherFactory
	pacer     *httpfetch.Pacer
	current   core.Fetcher
}

func fetchers() fx.Option {
	const group = `group:"fetchers"`
	return fx.Provide(
		fx.Annotate(httpFactory, fx.ResultTags(group)),
		fx.Annotate(describeFactory, fx.ResultTags(group)),
		fx.Annotate(newBackends, fx.ParamTags(group)),
	)
}

func newBackends(factories []fetcherFactory, lifecycle fx.Lifecycle) *backends {
	b := &backends{factories: factories, pacer: httpfetch.NewPacer(httpfetch.Limits{})}
	lifecycle.Append(fx.StopHook(b.closeCurrent))
	return b
}

// use replaces the fetcher with the one that the settings describe. After an
// error, nothing has changed.
func (b *backends) use(s settings.Settings) (lanes.Config, error) {
	factory, err := b.find(s.Fetcher)
	if err != nil {
		return lanes.Config{}, err
	}
	fetcher, err := factory.build(s, b.pacer)
	if err != nil {
		return lanes.Config{}, err
	}
	_ = b.closeCurrent() // its successor is ready either way
	b.current = fetcher
	b.pacer.SetLimits(httpfetch.Limits{
		Rate: s.Rate, HostRates: s.HostRates(), HostConcurrency: s.HostConcurrency, Concurrency: newBudget(s).requests,
	})

	// A lane spends most of its time waiting, for its host's next turn or behind
	// others at a redirect's target, so it takes several to keep a request in flight.
	const lanesPerRequest, minLanes = 4, 1024
	config := lanes.Config{
		Fetcher: fetcher, HostConcurrency: s.HostConcurrency,
		MaxActive: max(lanesPerRequest*s.Concurrency, minLanes), MaxBody: int64(s.MaxBody),
	}
	if factory.paced {
		config.Rate, config.HostRates = s.Rate, s.HostRates()
	}
	return config, nil
}

func (b *backends) find(name string) (fetcherFactory, error) {
	var known []string
	for _, factory := range b.factories {
		if factory.name == name {
			return factory, nil
		}
		known = append(known, factory.name)
	}
	slices.Sort(known)
	return fetcherFactory{}, fmt.Errorf("--fetcher %q: must be one of %s", name, strings.Join(known, ", "))
}

func (b *backends) knows(name string) error {
	_, err := b.find(name)
	return err
}

func (b *backends) closeCurrent() error {
	if closer, ok := b.current.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

func describeFactory() fetcherFactory {
	return fetcherFactory{name: "describe", build: func(settings.Settings, *httpfetch.Pacer) (core.Fetcher, error) {
		return describe.Fetcher{}, nil
	}}
}

// checkFetcher fails unless the settings name a fetcher that this program has.
func (p *program) checkFetcher(s settings.Settings) error {
	find := fx.Invoke(func(b *backends) error {
		if err := b.knows(s.Fetcher); err != nil {
			return usageError{err}
		}
		return nil
	})
	_, err := p.newApp(s, find)
	return err
}
