.PHONY: build test lint bench proto dist

# The systems that "make dist" makes an archive for.
TARGETS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

build:
	go build -o urlflow ./flowapp/cmd/urlflow

test:
	go test work

lint:
	.ci/lint

bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 3h -p 1 ./test/bench ./test/crash

proto:
	GOWORK=off go run -C .ci/protogen . ../../internal/companion/pb/companion.proto

dist:
	rm -rf dist
	set -e; for target in $(TARGETS); do \
		os=$${target%/*}; arch=$${target#*/}; name=urlflow_$${os}_$${arch}; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -buildvcs=auto -ldflags='-s -w' -o dist/$$name/ ./flowapp/cmd/urlflow; \
		cp -R README.md docs dist/$$name/; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && { sha256sum *.tar.gz 2>/dev/null || shasum -a 256 *.tar.gz; } > SHA256SUMS
