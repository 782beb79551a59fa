package origin

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Nginx is one nginx process that answers every path of many hosts with one of two
// bodies, and /robots.txt with 404. It keeps no log, and takes less of the machine
// than a server in Go.
type Nginx struct {
	// HTTP and HTTPS hold each host's base URL.
	HTTP, HTTPS []string
	CAFile      string
	// Page is text, served as HTML under /pages/. Body is random bytes, served as a
	// JPEG everywhere else.
	Page, Body []byte
}

// StartNginx serves until the test ends. It skips the test if nginx is not installed.
func StartNginx(tb testing.TB, hosts, bodySize int) *Nginx {
	tb.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			tb.Skip("this needs nginx: apt-get install nginx-light")
		}
	}
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	dir := tb.TempDir()
	n := &Nginx{CAFile: filepath.Join(dir, "cert.pem"), Page: page(bodySize), Body: make([]byte, bodySize)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(n.Body) // it never fails
	certificate, err := selfSigned(hosts)
	must(err)
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(err)

	var listens string
	for i := range hosts {
		plain, secure := freeAddresses(tb, address(i).String())
		listens += fmt.Sprintf("listen %s; listen %s ssl;\n", plain, secure)
		n.HTTP, n.HTTPS = append(n.HTTP, "http://"+plain), append(n.HTTPS, "https://"+secure)
	}
	for name, data := range map[string][]byte{
		"page":       n.Page,
		"body":       n.Body,
		"cert.pem":   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		"key.pem":    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"nginx.conf": fmt.Appendf(nil, nginxConfig, listens),
	} {
		must(os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}

	server := exec.CommandContext(tb.Context(), program, "-p", dir, "-c", filepath.Join(dir, "nginx.conf"), "-e", "stderr")
	server.Stderr = os.Stderr
	must(server.Start())
	tb.Cleanup(func() { _ = server.Wait() }) // the end of the test has killed it
	// It writes its process id once it is listening.
	for range 500 {
		if _, err = os.Stat(filepath.Join(dir, "pid")); err == nil {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	must(err)
	return n
}

// page is markup around made-up words, a few of them common and most rare, so that it
// compresses to about a third, as real pages do.
func page(size int) (text []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	ranks := rand.NewZipf(random, 1.3, 2, 5000)
	word := func() string { return strconv.FormatUint((ranks.Uint64()+1)*2654435761%1e9, 36) }
	for len(text) < size {
		text = fmt.Appendf(text, `<p class="entry"><a href="/pages/%s.html">%s</a>`, word(), word())
		for range random.IntN(20) {
			text = append(text, " "+word()...)
		}
		text = append(text, ".</p>\n"...)
	}
	return text[:size]
}

func freeAddresses(tb testing.TB, host string) (first, second string) {
	listeners := []net.Listener{listen(tb, host), listen(tb, host)}
	defer listeners[0].Close()
	defer listeners[1].Close()
	return listeners[0].Addr().String(), listeners[1].Addr().String()
}

const nginxConfig = `daemon off; master_process off; pid pid;
events { worker_connections 4096; }
http {
	default_type image/jpeg; access_log off; keepalive_requests 1000000; open_file_cache max=8;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	ssl_certificate cert.pem; ssl_certificate_key key.pem;
	server {
		%s
		root .;
		location = /robots.txt { return 404; }
		location /pages/ { default_type text/html; try_files /page =404; }
		location / { try_files /body =404; }
	}
}
`
