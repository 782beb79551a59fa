package lists

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func collect(in Input) (rows []Row, err error) {
	err = in.Each(func(r Row) bool { rows = append(rows, r); return true })
	return rows, err
}

func mustCollect(t *testing.T, in Input) []Row {
	t.Helper()
	rows, err := collect(in)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// input is content in a file of that name, or on a stream if the name is "-".
func input(t testing.TB, name, content string, options Options) Input {
	t.Helper()
	if name == "-" {
		return Stream(name, strings.NewReader(content), options)
	}
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return File(path, options)
}

// wantRows compares each row with "URL META", or a bad one with "line N: PROBLEM".
func wantRows(t *testing.T, in Input, want ...string) {
	t.Helper()
	var got []string
	for _, r := range mustCollect(t, in) {
		if r.Problem != "" {
			got = append(got, fmt.Sprintf("line %d: %s", r.Line, r.Problem))
		} else {
			got = append(got, strings.TrimSpace(r.URL+" "+r.Meta))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %.900s\nwant %.900s", filepath.Base(in.Name), strings.Join(got, "\n     "), strings.Join(want, "\n     "))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func packed(content string, packer func(io.Writer) io.WriteCloser) string {
	var out bytes.Buffer
	w := packer(&out)
	must(io.WriteString(w, content))
	must(0, w.Close())
	return out.String()
}

func gzipped(content string) string {
	return packed(content, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func zstded(content string) string {
	return packed(content, func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))) })
}
