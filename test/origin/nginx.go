package origin

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Nginx is one nginx process that answers every path of many hosts with one body,
// and /robots.txt with 404. It keeps no log, and takes less of the machine than a
// server in Go.
type Nginx struct {
	// HTTP and HTTPS hold each host's base URL.
	HTTP, HTTPS []string
	CAFile      string
	Body        []byte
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
	n := &Nginx{CAFile: filepath.Join(dir, "cert.pem"), Body: make([]byte, bodySize)}
	rand.Read(n.Body)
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
		location / { try_files /body =404; }
	}
}
`
