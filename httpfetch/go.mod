module github.com/urlflow/urlflow/httpfetch

go 1.26.0

require (
	github.com/hashicorp/go-retryablehttp v0.7.8
	github.com/nlnwa/whatwg-url v0.6.2
	github.com/urlflow/urlflow/core v0.0.0-00010101000000-000000000000
	golang.org/x/time v0.16.0
)

require (
	github.com/bits-and-blooms/bitset v1.20.0 // indirect
	github.com/hashicorp/go-cleanhttp v0.5.2 // indirect
	golang.org/x/net v0.34.0 // indirect
	golang.org/x/text v0.21.0 // indirect
)

replace github.com/urlflow/urlflow/core => ../core
