package settings

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/urlflow/urlflow/adapters/flow"
	"github.com/urlflow/urlflow/adapters/store"
)

// Check reports the first senseless value, with its flag.
func (s Settings) Check(place Place) error {
	const (
		maxCount   = 1_000_000
		maxRetries = 100
		maxWait    = 5 * time.Second // half of the worker's deadline
	)
	between := func(low, high int) string { return fmt.Sprintf("be from %d to %d", low, high) }
	rules := []struct {
		flag, value string
		holds       bool
		must        string
	}{
		{"shard-size", s.ShardSize.String(), s.ShardSize > 0, "be at least one byte"},
		{"log-format", s.LogFormat, s.LogFormat == "text" || s.LogFormat == "json", "be text or json"},
		{"verbose", "true", !s.Verbose || !s.Quiet, "not be given with --quiet"},
		{"metrics", s.Metrics, s.Metrics == "" || IsAddress(s.Metrics), "be an address such as 127.0.0.1:9090"},
		{"store", s.Store, slices.Contains(store.Names(), s.Store), "be one of " + strings.Join(store.Names(), ", ")},
		{"max-body", s.MaxBody.String(), place == Fetch || s.MaxBody > 0, "be at least one byte on Flow"},
		{"rate", fmt.Sprint(s.Rate), isRate(s.Rate), "be a number from 0.000001 up, or 0 for no limit"},
		{"host-concurrency", fmt.Sprint(s.HostConcurrency), s.HostConcurrency >= 1 && s.HostConcurrency <= maxCount, between(1, maxCount)},
		{"address-rate", fmt.Sprint(s.AddressRate), isRate(s.AddressRate), "be a number from 0.000001 up, or 0 for no limit"},
		{"address-concurrency", fmt.Sprint(s.AddressConcurrency), s.AddressConcurrency >= 0 && s.AddressConcurrency <= maxCount, between(0, maxCount)},
		{"concurrency", fmt.Sprint(s.Concurrency), s.Concurrency >= 1 && s.Concurrency <= maxCount, between(1, maxCount)},
		{"max-pause", s.MaxPause.String(), s.MaxPause >= 0, "not be negative"},
		{"user-agent", s.UserAgent, strings.TrimSpace(s.UserAgent) != "" && httpguts.ValidHeaderFieldValue(s.UserAgent), "be one line of text"},
		{"retries", fmt.Sprint(s.Retries), s.Retries >= 0 && s.Retries <= maxRetries, between(0, maxRetries)},
		{"timeout", s.Timeout.String(), s.Timeout >= 0, "not be negative"},
		{"flush-delay", s.FlushDelay.String(), s.FlushDelay >= 0, "not be negative"},
		{"flush-max-wait", s.FlushMaxWait.String(), s.FlushMaxWait >= 0, "not be negative"},
		{"flush-size", fmt.Sprint(s.FlushSize), s.FlushSize >= 1, "be at least 1"},
		{"max-body", s.MaxBody.exact(), place == Fetch || s.MaxBody <= flow.MaxValueBytes, "be at most " + Size(flow.MaxValueBytes).exact() + " on Flow"},
		{"max-backlog", s.MaxBacklog.exact(), s.MaxBacklog > 0 && s.MaxBacklog <= flow.MaxValueBytes, "be from 1B to " + Size(flow.MaxValueBytes).exact()},
		{"call-wait", s.CallWait.String(), s.CallWait >= 0 && s.CallWait <= maxWait, "be from 0s to " + maxWait.String()},
	}
	for _, rule := range rules {
		if !rule.holds {
			if place == Spec && strings.Contains(rule.flag, "-") {
				rule.flag += " (" + strings.ReplaceAll(rule.flag, "-", "_") + ")"
			}
			return fmt.Errorf("--%s %q: must %s", rule.flag, rule.value, rule.must)
		}
	}
	return s.checkBodies()
}

// IsAddress reports whether an address to listen on has a port.
func IsAddress(address string) bool {
	_, port, _ := net.SplitHostPort(address)
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}
