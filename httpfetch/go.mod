module github.com/urlflow/urlflow/httpfetch

go 1.26.0

require github.com/urlflow/urlflow/core v0.0.0-00010101000000-000000000000

replace github.com/urlflow/urlflow/core => ../core
