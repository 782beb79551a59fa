module github.com/urlflow/urlflow/core

go 1.26.0
