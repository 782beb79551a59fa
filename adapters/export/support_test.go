package export

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/urlflow/urlflow/adapters/results"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withMeta returns a line for each meta.
func withMeta(metas ...string) (lines string) {
	for _, meta := range metas {
		lines += `{"url":"http://a.test/","outcome":"ok","meta":` + meta + "}\n"
	}
	return lines
}

// open returns a folder with these lines, and the path of its results.
func open(t *testing.T, lines string) (*results.Folder, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), results.File)
	check(t, os.WriteFile(path, []byte(lines), 0o600))
	folder, err := results.Open(filepath.Dir(path))
	check(t, err)
	t.Cleanup(func() { check(t, folder.Close()) })
	return folder, path
}

func export(t *testing.T, lines string, format Format, filter Filter) (string, Summary) {
	t.Helper()
	var out strings.Builder
	folder, _ := open(t, lines)
	done, err := Write(t.Context(), &out, folder, format, filter)
	check(t, err)
	return out.String(), done
}

// sheet is an export as another reader sees it. Only Parquet has types, and "null" for a missing value.
type sheet struct {
	names []string
	types map[string]string
	cells map[string][]string
}

func (s sheet) metaNames() []string { return s.names[len(resultFields()):] }

func asCSV(t *testing.T, lines string) sheet {
	t.Helper()
	text, _ := export(t, lines, CSV, Filter{})
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	check(t, err)
	s := sheet{names: records[0], cells: map[string][]string{}}
	for _, record := range records[1:] {
		for i, name := range s.names {
			s.cells[name] = append(s.cells[name], record[i])
		}
	}
	return s
}

func asParquet(t *testing.T, lines string) sheet {
	t.Helper()
	text, _ := export(t, lines, Parquet, Filter{})
	return readParquet(t, text)
}

func readParquet(t *testing.T, text string) sheet {
	t.Helper()
	file, err := parquet.OpenFile(strings.NewReader(text), int64(len(text)))
	check(t, err)
	s := sheet{types: map[string]string{}, cells: map[string][]string{}}
	for _, field := range file.Schema().Fields() {
		s.names, s.types[field.Name()] = append(s.names, field.Name()), field.Type().String()
	}
	reader, rows := parquet.NewReader(file), make([]parquet.Row, 1)
	defer reader.Close()
	for range file.NumRows() {
		if _, err := reader.ReadRows(rows); !errors.Is(err, io.EOF) {
			check(t, err)
		}
		for i, v := range rows[0] {
			s.cells[s.names[i]] = append(s.cells[s.names[i]], show(v, s.types[s.names[i]]))
		}
	}
	return s
}

func show(v parquet.Value, typ string) string {
	switch {
	case v.IsNull():
		return "null"
	case typ == "INT(64,false)":
		return fmt.Sprint(v.Uint64())
	case typ == "DOUBLE":
		return fmt.Sprint(v.Double())
	}
	return v.String()
}
