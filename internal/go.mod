module github.com/urlflow/urlflow/internal

go 1.26.0
