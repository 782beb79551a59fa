.PHONY: build test lint bench proto

build:
	go build -o urlflow ./flowapp/cmd/urlflow

test:
	go test work

lint:
	.ci/lint

bench:
	go test -run '^$$' -bench . -benchtime 1x ./test/bench

proto:
	GOWORK=off go run -C .ci/protogen . ../../internal/companion/pb/companion.proto
