// Package settings is the one place that names the settings, gives their
// defaults and checks their values.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"runtime/debug"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/adapters/store"
)

// Settings are what a user can choose. A field's name, in lower case with
// dashes, is the setting's name. The "flow" tag is its default on Flow, if that
// differs, and the "in" tag is explained at [Place]. An "explicit" setting means
// something else when it is chosen, even at its default value. A "secret" one
// may hold credentials. A "check" refuses bodies, and is not [Dropped] unasked. An
// "of-fetcher" one ends with a change of the fetcher. The "keep" tag is explained at [keeping].
type Settings struct {
	Config string `keep:"no" placeholder:"FILE" help:"A TOML file of settings. Flags go over URLFLOW_* variables, and those over the file."`

	Format         string           `in:"fetch" group:"Input" keep:"no" placeholder:"NAME" help:"The lists' format: ${formats} (default: found out)."`
	URLColumn      string           `name:"url-column" in:"fetch" group:"Input" keep:"no" placeholder:"NAME" help:"The column with the URLs (default: found out)."`
	Encoding       string           `in:"fetch" group:"Input" keep:"no" placeholder:"NAME" help:"The lists' text encoding, such as windows-1251 (default: found out)."`
	BaseURL        string           `name:"base-url" in:"fetch" group:"Input" keep:"no" placeholder:"URL" help:"Resolve rows that are relative paths against this URL."`
	ChecksumColumn string           `group:"Input" check:"" placeholder:"NAME" help:"The column with each body's checksum: sha256:HEX, sha1:HEX, md5:HEX or bare hex."`
	RetryFailed    bool             `in:"fetch" group:"Input" keep:"no" help:"Try the folder's transient failures again, and replace their results."`
	Redo           []local.Selector `in:"fetch" group:"Input" keep:"no" placeholder:"WHAT" help:"Fetch the folder's rows with this outcome or status again (too_large, 403, 4xx), and replace their results. Repeatable."`
	Since          string           `in:"fetch" group:"Input" keep:"path" placeholder:"DIR" help:"An earlier output folder: store only what has changed since, and call the rest not_modified."`
	Forget         []string         `in:"fetch" group:"Input" keep:"no" placeholder:"SETTING" help:"Go on without this setting of the last run, such as header, or without all. Repeatable."`

	Out           string   `in:"fetch" group:"Output" default:"urlflow-out" keep:"no" placeholder:"DIR" help:"Output folder (default ${default})."`
	Store         string   `in:"fetch" group:"Output" default:"files" placeholder:"KIND" help:"How bodies are kept: ${stores} (default ${default})."`
	ShardSize     Size     `in:"fetch" group:"Output" default:"1GiB" placeholder:"SIZE" help:"Size of a warc or tar shard (default ${default})."`
	NameColumn    string   `in:"fetch" group:"Output" placeholder:"NAME" help:"The column with each file's name under files/, or each sample's key."`
	CaptionColumn string   `in:"fetch" group:"Output" placeholder:"NAME" help:"With --store tar, the column that goes into each sample's KEY.txt."`
	BodyExtension string   `in:"fetch" group:"Output" placeholder:"EXT" help:"With --store tar, every body is KEY.EXT (default: found out from its bytes)."`
	Fail          bool     `in:"fetch" group:"Output" keep:"no" help:"Exit with 3 if any outcome is not ok, not_modified or robots_denied."`
	MaxBody       Size     `group:"Output" default:"1GiB" flow:"8MiB" placeholder:"SIZE" help:"Largest body; a longer one ends as too_large; 0 is unlimited (default ${default})."`
	Accept        []string `group:"Output" check:"" placeholder:"TYPE" help:"Keep only bodies of this type, such as image/*, judged by their first bytes. Repeatable."`
	HeadersOnly   bool     `group:"Output" help:"Only check that each URL answers, and read no body."`
	NoDecode      bool     `group:"Output" help:"Ask for bodies without compression, and store them as they are sent."`

	Rate               float64       `group:"Politeness" default:"2" placeholder:"N" help:"Requests a second to one host; 0 is unlimited (default ${default})."`
	HostRate           []HostRate    `group:"Politeness" placeholder:"HOST=N" help:"Another rate for one host. Repeatable."`
	HostConcurrency    int           `group:"Politeness" default:"2" placeholder:"N" help:"Requests in flight to one host (default ${default})."`
	AddressRate        float64       `group:"Politeness" default:"50" explicit:"" placeholder:"N" help:"Requests a second to one IP address, over all its names; 0 is unlimited (default ${default}, or 0 with --rate 0)."`
	AddressConcurrency int           `group:"Politeness" default:"32" placeholder:"N" help:"Requests in flight to one IP address; 0 is unlimited (default ${default})."`
	Concurrency        int           `group:"Politeness" default:"512" explicit:"" placeholder:"N" help:"Requests in flight in all (default: ${default}, beside those that only wait for a silent server)."`
	MaxPause           time.Duration `group:"Politeness" default:"1h" placeholder:"TIME" help:"Longest wait for a host that asks for a pause, or is down (default ${default})."`
	LimitRate          Size          `group:"Politeness" placeholder:"SIZE" help:"Bytes a second, over all downloads (default: unlimited)."`
	UserAgent          string        `group:"Politeness" default:"${agent}" placeholder:"TEXT" help:"User-Agent header; its first word picks the robots.txt group (default ${agent})."`
	IgnoreRobots       bool          `group:"Politeness" help:"Do not read robots.txt."`
	DenyRobotsTag      []RobotsTag   `group:"Politeness" check:"" placeholder:"NAME" help:"Keep no body whose X-Robots-Tag has this directive, such as noai. Repeatable."`

	Retries      int           `group:"Requests" default:"3" placeholder:"N" help:"Further attempts after a transient failure (default ${default})."`
	Timeout      time.Duration `group:"Requests" default:"5m" placeholder:"TIME" help:"Limit of one attempt, from dialling to the last byte; 0 is unlimited (default ${default})."`
	AllowNet     []Network     `group:"Requests" placeholder:"CIDR" help:"Allow a non-public network or address. Repeatable."`
	AllowPrivate bool          `group:"Requests" help:"Allow loopback, private and other non-public addresses."`
	Header       []Header      `group:"Requests" secret:"" short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"Add a header. It does not follow a redirect to another origin. Repeatable."`
	Proxy        Proxy         `secret:"" group:"Requests" placeholder:"URL" help:"An http, https or socks5 proxy (default: HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY)."`
	CAFile       string        `name:"ca-file" group:"Requests" keep:"path" placeholder:"FILE" help:"Trust these PEM certificates too."`
	Insecure     bool          `group:"Requests" help:"Accept any TLS certificate."`
	DNS          Server        `name:"dns" group:"Requests" placeholder:"IP[:PORT]" help:"The DNS server to ask (default: the system's)."`

	Fetcher       string   `group:"Fetchers" default:"http" placeholder:"NAME" help:"What downloads: http, replay, exec, describe, or one that this build adds (default ${default})."`
	FetcherOption []Option `group:"Fetchers" of-fetcher:"" sep:"none" keep:"name" placeholder:"NAME=VALUE" help:"A setting of an added fetcher. Repeatable."`
	Replay        []string `in:"fetch companion" group:"Fetchers" of-fetcher:"" sep:"none" keep:"path" placeholder:"PATH" help:"For replay: a WARC file, or a folder of them. Repeatable."`
	Exec          string   `in:"fetch companion" group:"Fetchers" of-fetcher:"" keep:"name" placeholder:"COMMAND" help:"For exec: the program to run for each URL, which replaces {} or comes last."`

	FlushDelay   time.Duration `group:"Batching" default:"0s" flow:"5s" placeholder:"TIME" help:"A host's batch starts this long after its last URL (default ${default})."`
	FlushMaxWait time.Duration `group:"Batching" default:"15s" placeholder:"TIME" help:"It starts no later than this after its first URL (default ${default})."`
	FlushSize    int           `group:"Batching" default:"1000" placeholder:"N" help:"It starts at once when it holds this many URLs (default ${default})."`

	Quiet     bool   `in:"fetch companion" group:"Messages" short:"q" keep:"no" help:"Print only warnings and errors."`
	Verbose   bool   `in:"fetch companion" group:"Messages" short:"v" keep:"no" help:"Print each result and retry too."`
	LogFormat string `in:"fetch companion" group:"Messages" default:"text" keep:"no" placeholder:"KIND" help:"text or json (default ${default})."`
	Metrics   string `in:"fetch companion" group:"Messages" keep:"no" placeholder:"ADDR" help:"Serve Prometheus metrics at http://ADDR/metrics."`

	MaxBacklog Size          `in:"spec companion" group:"Flow" default:"4MiB" placeholder:"SIZE" help:"In a spec without pages, the most that waits for one host; further URLs end as backlog_full (default ${default}). Giving it to \"flow spec\" makes such a spec."`
	CallWait   time.Duration `in:"spec companion" group:"Flow" default:"500ms" placeholder:"TIME" help:"How long a call waits for the downloads that it started (default ${default})."`
	Listen     string        `in:"companion" group:"Flow" default:"127.0.0.1" placeholder:"IP" help:"The address to serve on; the protocol has no authentication (default ${default})."`

	// chosen has the bit of each field that has been set, even to its default.
	chosen uint64
	// fromVariable has those of the fields that a variable gave, and no flag.
	fromVariable uint64
	// fromFile has those that the config file gave, and nothing over it.
	fromFile uint64
	// contested has those for which a flag went over a variable or the file.
	contested uint64
	// file is the path of that file, if --config gave it.
	file string
}

// Vars are the values that the tags of [Settings] refer to.
func Vars() kong.Vars {
	return kong.Vars{
		"agent":  "urlflow/" + Version(),
		"stores": strings.Join(store.Names(), ", "), "formats": strings.Join(lists.Formats(), ", "),
	}
}

// Defaults are the settings when nothing is chosen.
func Defaults(place Place) (Settings, error) {
	var s Settings
	err := kong.ApplyDefaults(&s, Vars())
	for _, f := range s.fields(place) {
		if text, differs := f.tag.Lookup("flow"); differs && place != Fetch {
			err = errors.Join(err, assign(f.value, text))
		}
	}
	return s, err
}

// Version is that of the running program, or "dev" and its commit if it has none.
func Version() string {
	build, ok := debug.ReadBuildInfo()
	if ok && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version
	}
	for i := 0; ok && i < len(build.Settings); i++ {
		if build.Settings[i].Key == "vcs.revision" {
			return fmt.Sprintf("dev-%.12s", build.Settings[i].Value)
		}
	}
	return "dev"
}

// AttemptLimit is Timeout, with a time that never comes in place of zero.
func (s Settings) AttemptLimit() time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return cmp.Or(s.Timeout, century)
}

// RowsToRedo is RetryFailed and Redo together.
func (s Settings) RowsToRedo() local.Redo {
	return local.Redo{Transient: s.RetryFailed, Selectors: s.Redo}
}

// DeniedTags is DenyRobotsTag as plain text.
func (s Settings) DeniedTags() (tags []string) {
	for _, tag := range s.DenyRobotsTag {
		tags = append(tags, string(tag))
	}
	return tags
}

// AllowedPrefixes is AllowNet in the standard library's type.
func (s Settings) AllowedPrefixes() []netip.Prefix {
	prefixes := make([]netip.Prefix, len(s.AllowNet))
	for i, network := range s.AllowNet {
		prefixes[i] = netip.Prefix(network)
	}
	return prefixes
}

// HostRates is HostRate by host. Of two for one host, the later holds.
func (s Settings) HostRates() map[string]float64 {
	rates := map[string]float64{}
	for _, r := range s.HostRate {
		rates[r.host] = r.rate
	}
	return rates
}

// Headers is Header in the standard library's type.
func (s Settings) Headers() http.Header {
	header := http.Header{}
	for _, h := range s.Header {
		header.Add(h.name, h.value)
	}
	return header
}
