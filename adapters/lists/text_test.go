package lists

import (
	"slices"
	"strings"
	"testing"
)

func readAll(t *testing.T, text string) (rows []Row) {
	t.Helper()
	if err := Stream("list", strings.NewReader(text), Options{}).Each(func(r Row) bool { rows = append(rows, r); return true }); err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestALineIsOneURL(t *testing.T) {
	got := readAll(t, "\ufeffa.io/1\r\n\n# note\n  a.io/b c,d#e  \na.io/3")
	want := []Row{{URL: "a.io/1", Line: 1}, {URL: "a.io/b c,d#e", Line: 4}, {URL: "a.io/3", Line: 5}}
	if !slices.Equal(got, want) {
		t.Errorf("rows = %v", got)
	}
}

func TestOverlongLinesAreRefusedAndToldApart(t *testing.T) {
	long := strings.Repeat("x", 2*MaxRowBytes)
	rows := readAll(t, long+"1\n"+long+"2\na.io/3\n")
	if len(rows) != 3 || rows[0].Problem == "" || rows[0].Digest == rows[1].Digest || rows[2] != (Row{URL: "a.io/3", Line: 3}) {
		t.Errorf("rows = %v", rows)
	}
}
