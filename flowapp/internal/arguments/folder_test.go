package arguments

import (
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/urlflow/urlflow/adapters/lists"
)

func TestOutputFoldersInAFolderAreNamedAndNotRead(t *testing.T) {
	t.Chdir(t.TempDir())
	list := &fstest.MapFile{Data: []byte(`{"url":"http://a.test/"}`)}
	err := os.CopyFS(".", fstest.MapFS{"a.jsonl": list, "old/results.jsonl": list, "old/.state/version": {}, "new/b.jsonl": list})
	if err != nil {
		t.Fatal(err)
	}

	inputs, err := Inputs([]string{"."}, nil, lists.Options{Output: "new"})

	if err != nil || len(inputs[0].Lists()) != 1 {
		t.Fatalf("inputs = %+v, %v; want a folder with one list", inputs, err)
	}
	var log strings.Builder
	Warn(inputs, slog.New(slog.NewTextHandler(&log, nil)))
	if want := "new (an output folder of urlflow), old (an output folder of urlflow)"; !strings.Contains(log.String(), want) {
		t.Errorf("the warning is %q, want %q in it", log.String(), want)
	}
}
