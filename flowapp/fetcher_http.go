package flowapp

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"net/url"
	"os"
	"time"

	"golang.org/x/crypto/x509roots/fallback/bundle"
	"golang.org/x/net/http/httpproxy"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

func httpFactory() FetcherFactory {
	return FetcherFactory{Name: "http", UsesQueue: true, New: func(env FetcherEnv) (core.Fetcher, error) {
		s := env.settings
		roots, err := trustedRoots(s.CAFile)
		if err != nil {
			return nil, err
		}
		const shortWait = 5 * time.Second
		return httpfetch.New(httpfetch.Config{
			Retries:        s.Retries,
			Timeout:        env.Timeout,
			MaxWait:        max(min(s.MaxPause, shortWait), 1),
			UserAgent:      s.UserAgent,
			IgnoreRobots:   s.IgnoreRobots,
			DenyRobotsTags: s.DeniedTags(),
			NoDecode:       s.NoDecode,
			NoExchange:     s.Fetcher == "http", // one that wraps it may look
			Header:         s.Headers(),
			Proxy:          chooseProxy(s.Proxy),
			Insecure:       s.Insecure,
			MaxConnections: newBudget(s).connections,
			AllowNets:      s.AllowedPrefixes(),
			AllowPrivate:   s.AllowPrivate,
			RootCAs:        roots,
			Resolver:       resolverAt(s.DNS),
			Logger:         env.Logger,
		}, env.Pacer)
	}}
}

// trustedRoots adds the authorities of the file, if one is named, to the machine's.
func trustedRoots(path string) (*x509.CertPool, error) {
	roots, err := machineRoots()
	if err != nil || path == "" {
		return roots, err
	}
	pem, err := settings.ReadSmallFile(path)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--ca-file %q: it holds no certificate in PEM form", path)
	}
	return roots, nil
}

// machineRoots are Mozilla's where the machine has none, as in a bare job image. They are
// not set as the process's fallback, which only the program that imports us may do.
func machineRoots() (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	if system, err := x509.SystemCertPool(); err == nil && !system.Equal(roots) {
		return system, nil
	}
	for root := range bundle.Roots() {
		certificate, err := x509.ParseCertificate(root.Certificate)
		if err != nil {
			return nil, err
		}
		roots.AddCertWithConstraint(certificate, root.Constraint)
	}
	return roots, nil
}

// chooseProxy puts the setting, which holds for every URL, before the usual variables.
func chooseProxy(chosen settings.Proxy) func(*url.URL) (*url.URL, error) {
	if chosen.URL != nil {
		return func(*url.URL) (*url.URL, error) { return chosen.URL, nil }
	}
	config, all := httpproxy.FromEnvironment(), cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	config.HTTPProxy, config.HTTPSProxy = cmp.Or(config.HTTPProxy, all), cmp.Or(config.HTTPSProxy, all)
	if config.HTTPProxy == "" && config.HTTPSProxy == "" {
		return nil
	}
	return config.ProxyFunc()
}

func resolverAt(server settings.Server) *net.Resolver {
	if !server.IsValid() {
		return nil
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.String())
	}}
}
