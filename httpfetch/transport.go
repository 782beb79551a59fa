package httpfetch

import (
	"net/http"
	"time"
)

const (
	maxIdleConns        = 1024
	maxIdleConnsPerHost = 256
	idleConnLifetime    = 30 * time.Second
	maxHeaderBytes      = 256 << 10
	// readBufferBytes takes a head and a small body in one system call.
	readBufferBytes = 8 << 10
)

func newTransport(config Config) *http.Transport {
	d := newDialer(config)
	return &http.Transport{
		DialContext:            d.dial,
		DialTLSContext:         d.dialTLS,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           maxIdleConns,
		MaxIdleConnsPerHost:    maxIdleConnsPerHost,
		IdleConnTimeout:        idleConnLifetime,
		MaxResponseHeaderBytes: maxHeaderBytes,
		ReadBufferSize:         readBufferBytes,
		HTTP2: &http.HTTP2Config{
			SendPingTimeout: config.IdleTimeout,
			PingTimeout:     config.ConnectTimeout,
		},
	}
}
