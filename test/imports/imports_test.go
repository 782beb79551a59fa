// Package imports_test holds the modules to the architecture's import rules.
package imports_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

const project = "github.com/urlflow/urlflow/"

func within(pkg, parent string) bool {
	return pkg == parent || strings.HasPrefix(pkg, parent+"/")
}

// objection says why a file may not import a package, or nothing if it may.
func objection(file, imported string) string {
	siblings := map[string][]string{
		"httpfetch": {"core"},
		"adapters":  {"core", "internal"},
		"flowapp":   {"core", "internal", "httpfetch", "adapters"},
	}
	pure := []string{
		"bytes", "cmp", "context", "crypto/sha256", "errors", "fmt", "io", "iter", "maps",
		"math", "net/netip", "slices", "sort", "strconv", "strings", "time", "unicode", "unicode/utf8",
	}
	module, _, _ := strings.Cut(file, "/")
	rest, ours := strings.CutPrefix(imported, project)
	target, _, _ := strings.Cut(rest, "/")
	switch {
	case module == "test":
		return ""
	case ours && target != module && !slices.Contains(siblings[module], target):
		return module + " may not import " + target
	case module != "flowapp" && (within(imported, "go.uber.org/fx") || within(imported, "go.uber.org/dig")):
		return "only flowapp knows fx"
	case module == "core" && !ours && strings.Contains(target, "."):
		return "core imports only the standard library"
	case module == "core" && !within(file, "core/fetchertest") && !strings.HasSuffix(file, "_test.go") && !ours && !slices.Contains(pure, imported):
		return "core does no I/O"
	}
	return ""
}

// violations reads the source itself, so that files for other systems count too.
func violations(t *testing.T, root fs.FS) (found []string, files int) {
	t.Helper()
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && !isSource(root, name):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go":
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files++
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			if err != nil {
				return err
			}
			if why := objection(name, imported); why != "" {
				found = append(found, name+" imports "+imported+": "+why)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found, files
}

// isSource reports whether a folder can hold packages of a top-level module.
func isSource(root fs.FS, dir string) bool {
	module, _, _ := strings.Cut(dir, "/")
	_, err := fs.Stat(root, module+"/go.mod")
	return err == nil && path.Base(dir) != "testdata"
}

func TestModulesImportOnlyWhatTheyMay(t *testing.T) {
	found, files := violations(t, os.DirFS("../.."))
	if files == 0 {
		t.Fatal("found no Go files")
	}
	for _, violation := range found {
		t.Error(violation)
	}
}

func TestForbiddenImportsAreCaught(t *testing.T) {
	for _, c := range []struct{ file, imported, want string }{
		{"core/a.go", "os", "no I/O"},
		{"core/a.go", "net/http", "no I/O"},
		{"core/a.go", "math/rand/v2", "no I/O"},
		{"core/hostpolicy/a.go", "sync", "no I/O"},
		{"core/a_test.go", "golang.org/x/time/rate", "standard library"},
		{"core/a.go", project + "internal/durable", "may not import"},
		{"httpfetch/a.go", project + "adapters/lanes", "may not import"},
		{"adapters/local/a.go", project + "httpfetch", "may not import"},
		{"internal/durable/a_darwin.go", project + "core", "may not import"},
		{"flowapp/a_test.go", project + "test/origin", "may not import"},
		{"adapters/local/a.go", "go.uber.org/fx/fxevent", "only flowapp"},
	} {
		module, _, _ := strings.Cut(c.file, "/")
		found, _ := violations(t, fstest.MapFS{
			module + "/go.mod": {},
			c.file:             {Data: []byte("package a\nimport " + strconv.Quote(c.imported))},
		})
		if len(found) != 1 || !strings.Contains(found[0], c.want) {
			t.Errorf("%s importing %s: got %q, want one objection with %q", c.file, c.imported, found, c.want)
		}
	}
}
