module github.com/urlflow/urlflow/internal

go 1.26.0

require (
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
)
