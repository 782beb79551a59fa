// Peer is what the benchmarks compare urlflow with. It downloads a list, hashes
// the bodies, and prints how many were 200s.
//
//	peer pool|colly LIST [CA-FILE]
package main

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gocolly/colly/v2"
)

// parallel is what urlflow's default of two for each host makes of a hundred hosts.
const parallel = 200

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: peer pool|colly LIST [CA-FILE]")
	}
	transport := &http.Transport{MaxIdleConnsPerHost: parallel, DisableCompression: true}
	if len(os.Args) > 3 && os.Args[3] != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(read(os.Args[3]))
	}
	download := map[string]func(http.RoundTripper, []string) int64{"pool": withPool, "colly": withColly}[os.Args[1]]
	if download == nil {
		log.Fatalf("unknown peer %q", os.Args[1])
	}
	fmt.Println(download(transport, strings.Fields(string(read(os.Args[2])))))
}

func read(path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	return data
}

// withPool is the least that a Go program can do.
func withPool(transport http.RoundTripper, urls []string) int64 {
	var (
		next, ok atomic.Int64
		workers  sync.WaitGroup
	)
	client := http.Client{Transport: transport}
	for range parallel {
		workers.Go(func() {
			buffer, digest := make([]byte, 32<<10), sha256.New()
			for i := next.Add(1); i <= int64(len(urls)); i = next.Add(1) {
				resp, err := client.Get(urls[i-1])
				if err != nil {
					continue
				}
				digest.Reset()
				if _, err := io.CopyBuffer(digest, resp.Body, buffer); err == nil && resp.StatusCode == http.StatusOK {
					digest.Sum(buffer[:0])
					ok.Add(1)
				}
				_ = resp.Body.Close()
			}
		})
	}
	workers.Wait()
	return ok.Load()
}

func withColly(transport http.RoundTripper, urls []string) int64 {
	var ok atomic.Int64
	collector := colly.NewCollector(colly.Async())
	collector.IgnoreRobotsTxt = false
	collector.WithTransport(transport)
	if err := collector.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: parallel}); err != nil {
		log.Fatal(err)
	}
	collector.OnResponse(func(resp *colly.Response) {
		sha256.New().Write(resp.Body)
		ok.Add(1)
	})
	for _, url := range urls {
		_ = collector.Visit(url) // a failure shows in the count
	}
	collector.Wait()
	return ok.Load()
}
