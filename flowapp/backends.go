package flowapp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

// backends builds fetchers. They share one pacer, so a host's limits hold for the
// whole process, and across a change of settings.
type backends struct {
	factories []FetcherFactory
	pacer     *httpfetch.Pacer
	// calls limits the fetchers that do not use a queue.
	calls  *httpfetch.Pacer
	pauses *pauseWarner
	logger *slog.Logger
	// current has the fetcher in use, after those that it wraps.
	current []core.Fetcher
	// builtFrom are the settings that it was built from.
	builtFrom settings.Settings
}

func fetchersModule() fx.Option {
	return fx.Module("fetchers",
		ProvideFetcher(httpFactory), ProvideFetcher(describeFactory), ProvideFetcher(replayFactory), ProvideFetcher(execFactory),
		fx.Provide(fx.Annotate(newBackends, fx.ParamTags(fetcherGroup))),
	)
}

func newBackends(factories []FetcherFactory, lifecycle fx.Lifecycle, logger *slog.Logger) (*backends, error) {
	slices.SortFunc(factories, func(a, b FetcherFactory) int { return strings.Compare(a.Name, b.Name) })
	for i, factory := range factories {
		if factory.Name == "" || factory.New == nil || i > 0 && factory.Name == factories[i-1].Name {
			return nil, fmt.Errorf("the fetcher %q needs a New function and a name of its own", factory.Name)
		}
	}
	b := &backends{
		factories: factories, pacer: httpfetch.NewPacer(httpfetch.Limits{}), calls: httpfetch.NewPacer(httpfetch.Limits{}),
		pauses: &pauseWarner{logger: logger}, logger: logger,
	}
	lifecycle.Append(fx.StopHook(func() error { return closeAll(b.current) }))
	return b, nil
}

// use puts settings into effect. After an error, nothing has changed.
func (b *backends) use(s settings.Settings) (lanes.Config, error) {
	if err := b.knows(s); err != nil {
		return lanes.Config{}, err
	}
	accept, err := s.TypeCheck()
	if err != nil {
		return lanes.Config{}, err
	}
	if !b.serves(s) {
		if err := b.rebuild(s); err != nil {
			return lanes.Config{}, err
		}
	}
	fetcher := b.current[len(b.current)-1]
	b.pacer.SetLimits(limits(s))
	b.calls.SetLimits(httpfetch.Limits{HostConcurrency: s.HostConcurrency})

	// A lane spends most of its time waiting for its host's rate, so it takes several
	// to keep a request in flight.
	const lanesPerRequest, minLanes = 4, 1024
	config := lanes.Config{
		Fetcher: &guarded{fetcher, b.logger}, MinWindow: 2 * s.HostConcurrency, MaxBody: int64(s.MaxBody), MaxPause: s.MaxPause,
		MaxActive: max(lanesPerRequest*s.Concurrency, minLanes), MaxStalled: maxStalled, Crowded: b.pacer.Crowded,
		Accept: accept, ChecksumColumn: s.ChecksumColumn, Retries: s.Retries, HeadersOnly: s.HeadersOnly,
	}
	factory, _ := b.find(s.Fetcher)
	if !factory.Unpaced {
		config.Rate = b.pacer.Rate
	}
	if !factory.UsesQueue {
		config.Fetcher = limited{config.Fetcher, b.calls}
	}
	config.Fetcher = &pauseWatch{fetcher: config.Fetcher, warner: b.pauses, maxPause: s.MaxPause}
	return config, nil
}

// serves reports whether the fetcher in use can stay, with its connections and all
// that it has learnt: only settings that pacers, lanes or batches go by have changed.
func (b *backends) serves(s settings.Settings) bool {
	return len(b.current) > 0 && newBudget(s).connections <= newBudget(b.builtFrom).connections && s.EqualBut(b.builtFrom,
		"rate", "host-rate", "host-concurrency", "address-rate", "address-concurrency", "concurrency", "limit-rate",
		"max-body", "accept", "checksum-column", "headers-only", "max-backlog", "call-wait", "flush-delay", "flush-max-wait", "flush-size")
}

func (b *backends) rebuild(s settings.Settings) error {
	a := &assembly{backends: b, settings: s}
	if _, err := a.build(s.Fetcher); err != nil {
		return errors.Join(err, closeAll(a.built))
	}
	if err := closeAll(b.current); err != nil {
		b.logger.Warn("a fetcher that was replaced did not close", "error", err)
	}
	b.current, b.builtFrom = a.built, s
	return nil
}

func (b *backends) find(name string) (FetcherFactory, error) {
	var known []string
	for _, factory := range b.factories {
		if factory.Name == name {
			return factory, nil
		}
		known = append(known, factory.Name)
	}
	return FetcherFactory{}, fmt.Errorf("--fetcher %q: must be one of %s", name, strings.Join(known, ", "))
}

// knows fails unless this program has the settings' fetcher and options.
func (b *backends) knows(s settings.Settings) error {
	var known []string
	for _, factory := range b.factories {
		known = slices.AppendSeq(known, maps.Keys(factory.Options))
	}
	slices.Sort(known)
	for _, option := range s.FetcherOption {
		if !slices.Contains(known, option.Name) {
			return fmt.Errorf("--fetcher-option %q: no fetcher has it; the options are: %s", option.Name, cmp.Or(strings.Join(known, ", "), "none"))
		}
	}
	_, err := b.find(s.Fetcher)
	return err
}

// assembly is one fetcher being built, with those that it wraps.
type assembly struct {
	*backends
	settings settings.Settings
	// building has the names whose New has not returned.
	building []string
	built    []core.Fetcher
}

func (a *assembly) build(name string) (core.Fetcher, error) {
	factory, err := a.find(name)
	if err != nil {
		return nil, err
	}
	if slices.Contains(a.building, name) {
		return nil, fmt.Errorf("the fetcher %q wraps itself", name)
	}
	options := maps.Clone(factory.Options)
	for _, option := range a.settings.FetcherOption {
		if _, own := options[option.Name]; own {
			options[option.Name] = option.Value
		}
	}

	a.building = append(a.building, name)
	defer func() { a.building = a.building[:len(a.building)-1] }()
	fetcher, err := factory.New(FetcherEnv{
		Options: options, Pacer: a.pacer, Build: a.build, Logger: a.logger,
		Timeout: a.settings.AttemptLimit(), Retries: a.settings.Retries, UserAgent: a.settings.UserAgent, settings: a.settings,
	})
	if err != nil {
		return nil, err
	}
	a.built = append(a.built, fetcher)
	return fetcher, nil
}

func closeAll(fetchers []core.Fetcher) (err error) {
	for _, fetcher := range slices.Backward(fetchers) {
		if closer, ok := fetcher.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	return err
}

// checkFetcher fails unless the settings name a fetcher that this program has.
func (p *program) checkFetcher(s settings.Settings) error {
	var b *backends
	if _, err := p.newApp(s, fx.Populate(&b)); err != nil {
		return err
	}
	if err := b.knows(s); err != nil {
		return usageError{err}
	}
	return nil
}
