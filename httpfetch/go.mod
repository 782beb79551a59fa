module github.com/urlflow/urlflow/httpfetch

go 1.26.0

require (
	github.com/andybalholm/brotli v1.3.0
	github.com/hashicorp/go-retryablehttp v0.7.8
	github.com/hashicorp/golang-lru/v2 v2.0.7
	github.com/klauspost/compress v1.20.5
	github.com/nlnwa/whatwg-url v0.6.2
	github.com/urlflow/urlflow/core v0.0.0-00010101000000-000000000000
	golang.org/x/net v0.65.0
	golang.org/x/text v0.45.0
	golang.org/x/time v0.16.0
)

require (
	github.com/bits-and-blooms/bitset v1.20.0 // indirect
	github.com/hashicorp/go-cleanhttp v0.5.2 // indirect
)

replace github.com/urlflow/urlflow/core => ../core
