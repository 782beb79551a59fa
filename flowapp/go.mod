module github.com/urlflow/urlflow/flowapp

go 1.26.0

require github.com/urlflow/urlflow/adapters v0.0.0-00010101000000-000000000000

replace github.com/urlflow/urlflow/adapters => ../adapters

require github.com/urlflow/urlflow/core v0.0.0-00010101000000-000000000000

replace github.com/urlflow/urlflow/core => ../core

require github.com/urlflow/urlflow/httpfetch v0.0.0-00010101000000-000000000000

replace github.com/urlflow/urlflow/httpfetch => ../httpfetch

require github.com/urlflow/urlflow/internal v0.0.0-00010101000000-000000000000

replace github.com/urlflow/urlflow/internal => ../internal
