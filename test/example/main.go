//go:debug x509negativeserial=1

// Example is urlflow with one more fetcher, "mirror", which asks a mirror for the
// pages that their own site has lost.
package main

import (
	"context"
	"errors"
	"net/url"
	"os"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp"
	"github.com/urlflow/urlflow/httpfetch"
)

type mirror struct {
	web    core.Fetcher
	prefix string
}

func (m mirror) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	result, err := m.web.ProcessURL(ctx, req, body)
	if err != nil || result.Outcome != core.HTTPError || result.Deferral != nil {
		return result, err
	}
	lost, _ := httpfetch.Normalize(req.URL) // without credentials; it was fetched, so it is valid
	req.URL, req.Attempts = m.prefix+url.QueryEscape(lost), result.Attempts
	return m.web.ProcessURL(ctx, req, body)
}

func mirrorFactory() flowapp.FetcherFactory {
	return flowapp.FetcherFactory{
		Name:    "mirror",
		Options: map[string]string{"prefix": ""},
		New: func(env flowapp.FetcherEnv) (core.Fetcher, error) {
			if env.Options["prefix"] == "" {
				return nil, errors.New("the mirror fetcher needs --fetcher-option prefix=URL")
			}
			web, err := env.Build("http")
			return mirror{web, env.Options["prefix"]}, err
		},
	}
}

func main() { os.Exit(flowapp.Main(flowapp.ProvideFetcher(mirrorFactory))) }
