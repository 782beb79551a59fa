module github.com/urlflow/urlflow/flowapp

go 1.26.0

require github.com/urlflow/urlflow/adapters v0.0.0-00010101000000-000000000000

replace github.com/urlflow/urlflow/adapters => ../adapters

require github.com/urlflow/urlflow/core v0.0.0-00010101000000-000000000000

replace github.com/urlflow/urlflow/core => ../core

require github.com/urlflow/urlflow/httpfetch v0.0.0-00010101000000-000000000000

replace github.com/urlflow/urlflow/httpfetch => ../httpfetch

require github.com/urlflow/urlflow/internal v0.0.0-00010101000000-000000000000

require (
	github.com/alecthomas/kong v1.17.0 // indirect
	go.uber.org/dig v1.19.0 // indirect
	go.uber.org/fx v1.24.0 // indirect
	go.uber.org/multierr v1.10.0 // indirect
	go.uber.org/zap v1.26.0 // indirect
	golang.org/x/net v0.65.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/term v0.49.0 // indirect
)

replace github.com/urlflow/urlflow/internal => ../internal
