package flowapp

import (
	"context"
	"fmt"

	"github.com/kballard/go-shellquote"

	"github.com/urlflow/urlflow/adapters/describe"
	"github.com/urlflow/urlflow/adapters/exec"
	"github.com/urlflow/urlflow/adapters/replay"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/httpfetch/recorded"
)

func describeFactory() FetcherFactory {
	// It never waits, and so has nothing to tell a queue.
	return FetcherFactory{Name: "describe", Unpaced: true, UsesQueue: true, New: func(FetcherEnv) (core.Fetcher, error) {
		return describe.Fetcher{}, nil
	}}
}

func replayFactory() FetcherFactory {
	return FetcherFactory{Name: "replay", Unpaced: true, New: func(env FetcherEnv) (core.Fetcher, error) {
		config := replay.Config{
			Paths: env.settings.Replay, Normalize: httpfetch.Normalize, Rules: recorded.Rules{NoDecode: env.settings.NoDecode}, Logger: env.Logger,
			Tags: hostpolicy.NewRobotsTags(env.UserAgent, env.settings.DeniedTags()),
		}
		fetcher, err := replay.New(config)
		if err != nil {
			return nil, fmt.Errorf("--replay: %w", err)
		}
		return fetcher, nil
	}}
}

func execFactory() FetcherFactory {
	return FetcherFactory{Name: "exec", New: func(env FetcherEnv) (core.Fetcher, error) {
		command, err := shellquote.Split(env.settings.Exec)
		if err != nil {
			return nil, fmt.Errorf("--exec: %w", err)
		}
		acquire := func(ctx context.Context, url string) (func(), error) {
			host, _ := httpfetch.Host(url) // the URL has been normalised
			return env.Pacer.Acquire(ctx, host)
		}
		fetcher, err := exec.New(exec.Config{Command: command, Timeout: env.Timeout, Normalize: httpfetch.Normalize, Acquire: acquire})
		if err != nil {
			return nil, fmt.Errorf("--exec: %w", err)
		}
		return fetcher, nil
	}}
}
