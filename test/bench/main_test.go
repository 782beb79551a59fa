// Package bench_test measures the built binary against real servers on loopback:
//
//	go test ./test/bench -bench . -benchtime 1x
package bench_test

import (
	"testing"

	"github.com/urlflow/urlflow/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
