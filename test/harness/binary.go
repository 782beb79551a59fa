// Package harness runs the real urlflow binary as a user would, and reads what
// it leaves behind. A package that uses it must call [Main] from its TestMain.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/urlflow/urlflow/flowapp"
)

var binary func() (path string, err error) //nolint:gochecknoglobals // TestMain has no other way to reach its tests

// Main runs a package's tests. The binary is built when the first of them needs
// it, and removed after the last.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "urlflow-binary-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	binary = sync.OnceValues(func() (string, error) { return build(dir, mainPackage()) })
	m.Run()
}

// Binary is the path of the program. It has the race detector if the test does.
func Binary(tb testing.TB) string {
	tb.Helper()
	if binary == nil {
		tb.Fatal("call harness.Main from TestMain")
	}
	path, err := binary()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// Build builds another main package, and returns the program's path.
func Build(tb testing.TB, pkg string) string {
	tb.Helper()
	path, err := build(tb.TempDir(), pkg)
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// Race reports whether the race detector is on, with its cost in time and memory.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func build(dir, pkg string) (string, error) {
	path := filepath.Join(dir, "urlflow")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	command := exec.Command("go", "build", "-buildvcs=false", fmt.Sprintf("-race=%t", Race()), "-o", path, pkg)
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return path, nil
}

// mainPackage takes the path from flowapp.Main, which links the product into the
// test. "go test" would otherwise go on showing a cached pass after it changed.
func mainPackage() string {
	name := runtime.FuncForPC(reflect.ValueOf(flowapp.Main).Pointer()).Name()
	return strings.TrimSuffix(name, ".Main") + "/cmd/urlflow"
}
