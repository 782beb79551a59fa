package arguments

import (
	"os"
	"slices"
	"testing"

	"github.com/urlflow/urlflow/adapters/lists"
)

func TestWhatIsPlainlyAHost(t *testing.T) {
	for _, arg := range []string{
		"example.com", "Example.ORG./a.txt", "a.github.io/x", "a.co.za", "пример.рф", "example.com?q=1",
		"127.0.0.1/a", "[::1]/a", "[::1]:80", "localhost:8080/a",
	} {
		if !startsWithHost(arg) {
			t.Errorf("%q is not taken for a URL", arg)
		}
	}
	for _, arg := range []string{"urls.txt", "urls.csv.gz", "list", "com", "./example.com", "data/example.com", "/a.com", `C:\urls`, ".com"} {
		if startsWithHost(arg) {
			t.Errorf("%q is taken for a URL", arg)
		}
	}
}

func TestAFileWinsOverAHost(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("example.com", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	inputs, err := Inputs([]string{"example.com", "-", "example.org", "-", "http://a"}, nil, lists.Options{})
	var names []string
	for _, input := range inputs {
		names = append(names, input.Name)
	}
	if want := []string{"the command line", "example.com", "standard input"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("got %q, %v; want %q", names, err, want)
	}
}
