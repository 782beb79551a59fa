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
	rounds = 5
)

// race is a list on nginx, with the hosts in turn: the best order for the peers.
type race struct {
	b     *testing.B
	nginx *origin.Nginx
	urls  int
	list  string
	// caFile is empty for plain HTTP.
	caFile string
	url    func(i int) string
}

func newRace(b *testing.B, urls int, secure bool) *race {
	r := &race{b: b, nginx: origin.StartNginx(b, speedHosts, speedBody), urls: urls}
	hosts := r.nginx.HTTP
	if secure {
		hosts, r.caFile = r.nginx.HTTPS, r.nginx.CAFile
	}
	r.url = func(i int) string { return fmt.Sprintf("%s/images/%d.jpg", hosts[i%len(hosts)], i) }
	r.list = writeList(b, urls, r.url)
	return r
}

type contender struct {
	name string
	run  func() cost
}

func (r *race) urlflow(name, store string) contender {
	digest := fmt.Sprintf(`"sha256":"%x"`, sha256.Sum256(r.nginx.Body))
	return contender{name, func() cost {
		return fetch(r.b, r.urls, digest, r.list, "--rate", "0", "--store", store, "--allow-net", "127.0.0.0/8", "--ca-file="+r.caFile)
	}}
}

func (r *race) peer(name string) contender {
	program := filepath.Join(r.b.TempDir(), "peer")
	if output, err := exec.Command("go", "build", "-o", program, "./peer").CombinedOutput(); err != nil {
		r.b.Fatalf("%v\n%s", err, output)
	}
	return contender{name, func() cost {
		return r.checked(exec.Command(program, name, r.list, r.caFile), fmt.Sprintln(r.urls))
	}}
}

func (r *race) curl() contender {
	config := writeList(r.b, r.urls, func(i int) string { return fmt.Sprintf("url = %q\noutput = /dev/null", r.url(i)) })
	return contender{"curl", func() cost {
		arguments := strings.Fields("-q --silent --fail --fail-early --noproxy * --parallel --parallel-immediate --parallel-max 200 --config")
		return r.checked(exec.Command("curl", append(arguments, config)...), "")
	}}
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

// run reports each contender's speed and processor time, and as x-NAME the first
// one's speed over that of each other.
func (r *race) run(contenders ...contender) {
	costs := make([][]cost, len(contenders))
	for r.b.Loop() {
		for range rounds {
			for i, c := range contenders {
				costs[i] = append(costs[i], c.run())
			}
		}
	}
	var first cost
	for i, c := range contenders {
		slices.SortFunc(costs[i], func(a, b cost) int { return int(a.elapsed - b.elapsed) })
		median := costs[i][len(costs[i])/2]
		r.b.Logf("%-8s %6.0f URLs/s, %5.1f µs of CPU a URL, %4.0f MiB", c.name,
			float64(r.urls)/median.elapsed.Seconds(), float64(median.cpu.Microseconds())/float64(r.urls), median.peakMiB)
		if i == 0 {
			first = median
		} else {
			r.b.ReportMetric(median.elapsed.Seconds()/first.elapsed.Seconds(), "x-"+c.name)
		}
	}
}

// BenchmarkPeers has the targets x-pool 0.7 and x-colly 1.5.
func BenchmarkPeers(b *testing.B) {
	r := newRace(b, 100_000, false)
	r.run(r.urlflow("urlflow", "none"), r.peer("pool"), r.peer("colly"), r.curl())
}

func BenchmarkHTTPS(b *testing.B) {
	r := newRace(b, 100_000, true)
	r.run(r.urlflow("urlflow", "none"), r.peer("pool"))
}

// BenchmarkStores reports how many times as long a run takes with each store as
// with none. The body is random bytes, served as a JPEG.
func BenchmarkStores(b *testing.B) {
	r := newRace(b, 50_000, false)
	r.run(r.urlflow("none", "none"), r.urlflow("files", "files"), r.urlflow("warc", "warc"), r.urlflow("tar", "tar"))
}
