package origin

import (
	"io"
	"net/http"
)

// Tunnel is a proxy's handler of CONNECT. Whatever host is asked for, it
// connects to address, so that it leads nowhere but to the test's own site.
func Tunnel(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		(&link{client: client}).relay(address)
	}
}

// Raw answers with exactly these bytes, and closes the connection. It needs HTTP/1.1.
func Raw(answer string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		defer client.Close()
		_, _ = io.WriteString(client, answer)
	}
}
