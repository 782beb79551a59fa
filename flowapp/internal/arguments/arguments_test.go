package arguments

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/adapters/lists"
)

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

func TestAFileIsJudgedBeforeItIsRead(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, c := range map[string]struct{ content, says string }{
		"photo":   {"\x89PNG\r\n\x1a\n", "an image"},
		"two.csv": {"page,thumb\nhttp://a.test/1,http://a.test/2\n", "--url-column"},
	} {
		if err := os.WriteFile(name, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Inputs([]string{name}, nil, lists.Options{})
		if cause, ok := errors.AsType[*lists.Error](err); !ok || cause.Name != name || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: error = %v, want a list error with %q", name, err, c.says)
		}
	}
	if _, err := Inputs([]string{"two.csv"}, nil, lists.Options{URLColumn: "thumb"}); err != nil {
		t.Errorf("with the column given: %v", err)
	}
}
