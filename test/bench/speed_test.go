package bench_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/origin"
)

const (
	speedHosts, speedBody = 100, 4 << 10
	// rounds is how often each contender runs, in turn with the others. The median counts.
	rounds = 9
)

// race is a list on nginx, with the hosts in turn: the best order for the peers.
type race struct {
	b     *testing.B
	nginx *origin.Nginx
	urls  int
	hosts []string
	// caFile is empty for plain HTTP.
	caFile string
	// path is a format for a URL's number, and body what nginx has there.
	path string
	body []byte
}

func newRace(b *testing.B, urls int, secure bool) *race {
	r := &race{b: b, nginx: origin.StartNginx(b, speedHosts, speedBody), urls: urls}
	r.hosts, r.path, r.body = r.nginx.HTTP, "/images/%d.jpg", r.nginx.Body
	if secure {
		r.hosts, r.caFile = r.nginx.HTTPS, r.nginx.CAFile
	}
	return r
}

// ofPages is the same race with HTML in place of JPEGs.
func (r *race) ofPages() *race {
	pages := *r
	pages.path, pages.body = "/pages/%d.html", r.nginx.Page
	return &pages
}

func (r *race) url(i int) string { return r.hosts[i%len(r.hosts)] + fmt.Sprintf(r.path, i) }

type contender struct {
	name string
	run  func() cost
}

func (r *race) urlflow(name, store string) contender {
	list, digest := writeList(r.b, r.urls, r.url), fmt.Sprintf(`"sha256":"%x"`, sha256.Sum256(r.body))
	return contender{name, func() cost {
		return fetch(r.b, r.urls, digest, list, "--rate", "0", "--store", store, "--allow-net", "127.0.0.0/8", "--ca-file="+r.caFile)
	}}
}

func (r *race) peer(name string) contender {
	list, program := writeList(r.b, r.urls, r.url), filepath.Join(r.b.TempDir(), "peer")
	if output, err := exec.Command("go", "build", "-o", program, "./peer").CombinedOutput(); err != nil {
		r.b.Fatalf("%v\n%s", err, output)
	}
	return contender{name, func() cost {
		return r.checked(exec.Command(program, name, list, r.caFile), fmt.Sprintln(r.urls))
	}}
}

func (r *race) curl() contender {
	version, err := exec.Command("curl", "--version").Output()
	must(r.b, err)
	version, _, _ = bytes.Cut(version, []byte("\n"))
	r.b.Logf("%s", version)

	config := writeList(r.b, r.urls, func(i int) string { return fmt.Sprintf("url = %q\noutput = /dev/null", r.url(i)) })
	arguments := strings.Fields("-q --silent --show-error --fail --fail-early --noproxy * --parallel --parallel-immediate --parallel-max 200")
	arguments = append(arguments, "--config", config)
	if r.caFile != "" {
		arguments = append(arguments, "--cacert", r.caFile)
	}
	return contender{"curl", func() cost { return r.checked(exec.Command("curl", arguments...), "") }}
}

func (r *race) checked(command *exec.Cmd, want string) cost {
	var stdout bytes.Buffer
	command.Stdout = &stdout
	c := measure(r.b, command)
	if stdout.String() != want {
		r.b.Fatalf("%s printed %q, want %q", command, &stdout, want)
	}
	return c
}

// run logs each contender's speed and processor time. It reports as x-NAME, and returns
// by name, the first one's speed over that of each other. That is the median of the
// rounds' own ratios, since the machine's speed drifts less within a round.
func (r *race) run(contenders ...contender) map[string]float64 {
	costs := make([][]cost, len(contenders))
	for r.b.Loop() {
		for range rounds {
			for i, c := range contenders {
				costs[i] = append(costs[i], c.run())
			}
		}
	}
	ratios, urls := map[string]float64{}, float64(r.urls)
	for i, c := range contenders {
		var speed, cpu, peak, ratio []float64
		for round, took := range costs[i] {
			speed = append(speed, urls/took.elapsed.Seconds())
			cpu = append(cpu, float64(took.cpu.Microseconds())/urls)
			peak = append(peak, took.peakMiB)
			ratio = append(ratio, took.elapsed.Seconds()/costs[0][round].elapsed.Seconds())
		}
		r.b.Logf("%-9s %6.0f URLs/s, %5.1f µs of CPU a URL, %4.0f MiB, %.2f times as long (%.2f to %.2f)",
			c.name, median(speed), median(cpu), median(peak), median(ratio), slices.Min(ratio), slices.Max(ratio))
		if i > 0 {
			ratios[c.name] = median(ratio)
			r.b.ReportMetric(ratios[c.name], "x-"+c.name)
		}
	}
	return ratios
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (r *race) againstPeers() map[string]float64 {
	return r.run(r.urlflow("urlflow", "none"), r.peer("pool"), r.peer("colly"), r.curl())
}

// BenchmarkPeers fails if urlflow misses a target.
func BenchmarkPeers(b *testing.B) {
	ratios := newRace(b, 100_000, false).againstPeers()
	for peer, target := range map[string]float64{"pool": 1.05, "colly": 2} {
		if ratios[peer] < target {
			b.Errorf("urlflow is %.3f times as fast as %s, want at least %v", ratios[peer], peer, target)
		}
	}
}

func BenchmarkHTTPS(b *testing.B) { newRace(b, 100_000, true).againstPeers() }

// BenchmarkStores reports how many times as long a run takes with each store as
// with none. The bodies are JPEGs, but for warc-text, whose HTML is compressed.
func BenchmarkStores(b *testing.B) {
	r := newRace(b, 50_000, false)
	r.run(r.urlflow("none", "none"), r.urlflow("files", "files"), r.urlflow("tar", "tar"),
		r.urlflow("warc", "warc"), r.ofPages().urlflow("warc-text", "warc"))
}
