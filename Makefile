.PHONY: build test lint bench

build:
	go build -o urlflow ./flowapp/cmd/urlflow

test:
	go test work

lint:
	.ci/lint

bench:
	go test -run '^$$' -bench . -benchtime 1x ./test/bench
