// Package settings is the one place that names the settings, gives their
// defaults and checks their values.
package settings

import (
	"fmt"
	"math"
	"net/netip"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/net/http/httpguts"

	"github.com/urlflow/urlflow/adapters/store"
)

// Settings are what a user can choose. A field's name, in lower case with
// dashes, is the setting's name.
type Settings struct {
	Out     string `group:"Output" default:"urlflow-out" placeholder:"DIR" help:"Output folder (default ${default})."`
	Store   string `group:"Output" default:"files" placeholder:"KIND" help:"How bodies are kept: ${stores} (default ${default})."`
	MaxBody Size   `group:"Output" default:"1GiB" placeholder:"SIZE" help:"Largest body; a longer one ends as too_large (default ${default})."`

	Rate            float64       `group:"Politeness" default:"2" placeholder:"N" help:"Requests a second to one host; 0 is unlimited (default ${default})."`
	HostConcurrency int           `group:"Politeness" default:"2" placeholder:"N" help:"Requests in flight to one host (default ${default})."`
	Concurrency     int           `group:"Politeness" default:"512" placeholder:"N" help:"Requests in flight in all (default ${default})."`
	MaxPause        time.Duration `group:"Politeness" default:"1h" placeholder:"TIME" help:"Longest pause that a host may ask for (default ${default})."`
	UserAgent       string        `group:"Politeness" default:"${agent}" placeholder:"TEXT" help:"User-Agent header (default ${agent})."`

	Fetcher      string        `group:"Requests" default:"http" placeholder:"NAME" help:"What downloads: http, or describe, which makes no request (default ${default})."`
	Retries      int           `group:"Requests" default:"3" placeholder:"N" help:"Further attempts after a transient failure (default ${default})."`
	Timeout      time.Duration `group:"Requests" default:"5m" placeholder:"TIME" help:"Limit of one attempt, from dialling to the last byte (default ${default})."`
	AllowNet     []Network     `group:"Requests" placeholder:"CIDR" help:"Allow a non-public network or address. Repeatable."`
	AllowPrivate bool          `group:"Requests" help:"Allow loopback, private and other non-public addresses."`

	FlushDelay   time.Duration `group:"Batching" default:"0s" placeholder:"TIME" help:"A host's batch starts this long after its last URL (default ${default})."`
	FlushMaxWait time.Duration `group:"Batching" default:"15s" placeholder:"TIME" help:"It starts no later than this after its first URL (default ${default})."`
	FlushSize    int           `group:"Batching" default:"1000" placeholder:"N" help:"It starts at once when it holds this many URLs (default ${default})."`
}

// Vars are the values that the tags of [Settings] refer to.
func Vars() kong.Vars {
	return kong.Vars{"agent": "urlflow/" + Version(), "stores": strings.Join(store.Names(), ", ")}
}

// Defaults are the settings when nothing is chosen.
func Defaults() (Settings, error) {
	var s Settings
	err := kong.ApplyDefaults(&s, Vars())
	return s, err
}

// Version is that of the running program, or "dev" if its build recorded none.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version
	}
	return "dev"
}

// Check reports the first senseless value, with its flag.
func (s Settings) Check() error {
	const (
		maxCount   = 1_000_000
		maxRetries = 100
		minRate    = 1e-6 // any slower, and a host's queue outlasts a time.Duration
	)
	between := func(low, high int) string { return fmt.Sprintf("be from %d to %d", low, high) }
	rules := []struct {
		flag, value string
		holds       bool
		must        string
	}{
		{"out", s.Out, s.Out != "", "name a folder"},
		{"store", s.Store, slices.Contains(store.Names(), s.Store), "be one of " + strings.Join(store.Names(), ", ")},
		{"max-body", s.MaxBody.String(), s.MaxBody > 0, "be at least one byte"},
		{"rate", fmt.Sprint(s.Rate), s.Rate == 0 || s.Rate >= minRate && !math.IsInf(s.Rate, 1), "be a number from 0.000001 up, or 0 for no limit"},
		{"host-concurrency", fmt.Sprint(s.HostConcurrency), s.HostConcurrency >= 1 && s.HostConcurrency <= maxCount, between(1, maxCount)},
		{"concurrency", fmt.Sprint(s.Concurrency), s.Concurrency >= 1 && s.Concurrency <= maxCount, between(1, maxCount)},
		{"max-pause", s.MaxPause.String(), s.MaxPause >= 0, "not be negative"},
		{"user-agent", s.UserAgent, strings.TrimSpace(s.UserAgent) != "" && httpguts.ValidHeaderFieldValue(s.UserAgent), "be one line of text"},
		{"retries", fmt.Sprint(s.Retries), s.Retries >= 0 && s.Retries <= maxRetries, between(0, maxRetries)},
		{"timeout", s.Timeout.String(), s.Timeout > 0, "be longer than zero"},
		{"flush-delay", s.FlushDelay.String(), s.FlushDelay >= 0, "not be negative"},
		{"flush-max-wait", s.FlushMaxWait.String(), s.FlushMaxWait >= 0, "not be negative"},
		{"flush-size", fmt.Sprint(s.FlushSize), s.FlushSize >= 1, "be at least 1"},
	}
	for _, rule := range rules {
		if !rule.holds {
			return fmt.Errorf("--%s %q: must %s", rule.flag, rule.value, rule.must)
		}
	}
	return nil
}

// AllowedPrefixes is AllowNet in the standard library's type.
func (s Settings) AllowedPrefixes() []netip.Prefix {
	prefixes := make([]netip.Prefix, len(s.AllowNet))
	for i, network := range s.AllowNet {
		prefixes[i] = netip.Prefix(network)
	}
	return prefixes
}
