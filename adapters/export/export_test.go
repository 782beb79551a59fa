package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

func TestResultFieldsAreTypedColumns(t *testing.T) {
	full := results.Line{
		URL: "http://a.test/é", Outcome: core.OK, Status: 200, FetchedAt: time.UnixMilli(1_772_366_400_120).UTC(),
		Size: new(int64), Error: "say \"no\",\nthen stop",
	}
	lines := string(full.Append(nil)) + `{"url":"","outcome":"invalid_url","status":null}` + "\n"
	inCSV, inParquet := asCSV(t, lines), asParquet(t, lines)
	for _, c := range []struct {
		name, typ    string
		csv, parquet []string
	}{
		{"url", "STRING", []string{full.URL, ""}, []string{full.URL, ""}},
		{"error", "STRING", []string{full.Error, ""}, []string{full.Error, "null"}},
		{"status", "INT(64,true)", []string{"200", ""}, []string{"200", "null"}},
		{"size", "INT(64,true)", []string{"0", ""}, []string{"0", "null"}},
		{"offset", "INT(64,true)", []string{"", ""}, []string{"null", "null"}},
		{"fetched_at", "TIMESTAMP(isAdjustedToUTC=true,unit=MILLIS)", []string{"2026-03-01T12:00:00.12Z", ""}, []string{"1772366400120", "null"}},
	} {
		if inParquet.types[c.name] != c.typ || !slices.Equal(inParquet.cells[c.name], c.parquet) || !slices.Equal(inCSV.cells[c.name], c.csv) {
			t.Errorf("%s: %s %q in Parquet, %q in CSV", c.name, inParquet.types[c.name], inParquet.cells[c.name], inCSV.cells[c.name])
		}
	}
	if !slices.Equal(inCSV.names, inParquet.names) || !slices.Equal(inCSV.names[:3], []string{"url", "host", "outcome"}) {
		t.Errorf("the columns are %q in CSV and %q in Parquet", inCSV.names, inParquet.names)
	}
}

func TestAKeyGetsTheNarrowestTypeThatLosesNothing(t *testing.T) {
	for _, c := range []struct{ values, typ, want string }{
		{`true false null`, "BOOLEAN", `true false null`},
		{`-9223372036854775808 9223372036854775807`, "INT(64,true)", ``},
		{`1 18446744073709551615`, "INT(64,false)", ``},
		{`-1 18446744073709551615`, "STRING", ``},
		{`1 18446744073709551616`, "STRING", ``},
		{`-1 2.5 1e-7 "NaN" "Infinity" "-Infinity"`, "DOUBLE", `-1 2.5 1e-07 NaN +Inf -Inf`},
		{`0.30000000000000004 0.10000000000000001 1.50000000000000000000 0e0`, "DOUBLE", `0.30000000000000004 0.1 1.5 0`},
		{`0.5 9007199254740993`, "STRING", ``},
		{`0.5 1234567890.0123456789`, "STRING", ``},
		{`0.5 1e999`, "STRING", ``},
		{`0.5 1e-999`, "STRING", ``},
		{`"NaN" "Nan"`, "STRING", `NaN Nan`},
		{`"007" "1"`, "STRING", `007 1`},
		{`[1,"]"] {"a":{}} null`, "JSON", ``},
		{`1 "\u00e9\"" true [2]`, "STRING", `1 é" true [2]`},
		{`null`, "STRING", ``},
	} {
		var lines string
		for v := range strings.FieldsSeq(c.values) {
			lines += withMeta(`{"k":` + v + `}`)
		}
		got := asParquet(t, lines)
		if cells := strings.Join(got.cells["k"], " "); got.types["k"] != c.typ || cells != cmp.Or(c.want, c.values) {
			t.Errorf("%s became %s of %s, want %s", c.values, cells, got.types["k"], c.typ)
		}
	}
}

func TestEachKeyGetsANameOfItsOwn(t *testing.T) {
	keys := []string{"url", "Status", "meta_url", "meta", "", " ", "id", "ID", "id ", "id_2", "a.b"}
	want := []string{"meta_url_2", "meta_Status", "meta_url", "meta_meta", "meta_", "meta__2", "id", "ID_3", "id_4", "id_2", "a.b"}
	var lines string
	for i, key := range keys {
		lines += withMeta(fmt.Sprintf(`{%q:%d}`, key, i))
	}
	for _, got := range []sheet{asCSV(t, lines), asParquet(t, lines)} {
		if !slices.Equal(got.metaNames(), want) {
			t.Fatalf("got %q, want %q", got.metaNames(), want)
		}
		for i, name := range want {
			if got.cells[name][i] != fmt.Sprint(i) || got.cells["url"][i] != "http://a.test/" {
				t.Errorf("%s holds %q, and url %q", name, got.cells[name], got.cells["url"])
			}
		}
	}
}

func TestWhatHasNoColumnStaysInMeta(t *testing.T) {
	long := strings.Repeat("k", maxKeyBytes+1)
	lines := withMeta(`{"k0":1,"k0":"again","` + long + `":2,"a\nb":[3]}`)
	for i := range maxKeys + 1 {
		lines += withMeta(fmt.Sprintf(`{"k%d":%[1]d}`, i))
	}
	for _, got := range []sheet{asCSV(t, lines), asParquet(t, lines)} {
		rest := got.cells["meta"]
		if len(got.metaNames()) != maxKeys+1 || got.cells["k0"][0] != "1" || got.cells["k999"][maxKeys] != "999" {
			t.Errorf("%d columns for meta; k0 is %s", len(got.metaNames()), got.cells["k0"][0])
		}
		if rest[0] != `{"k0":"again","`+long+`":2,"a\nb":[3]}` || rest[maxKeys+1] != `{"k1000":1000}` {
			t.Errorf("meta holds %s and %s", rest[0], rest[maxKeys+1])
		}
	}
	if _, done := export(t, lines, CSV, Filter{}); !done.Rest {
		t.Error("the summary does not tell of it")
	}
}

func TestAFieldOfALaterReleaseIsKept(t *testing.T) {
	if got := asCSV(t, `{"outcome": "ok", "later": 5, "url": "u"}`+"\n"); got.cells["later"][0] != "5" || got.cells["url"][0] != "u" {
		t.Errorf("got %v", got.cells)
	}
}

func TestFilters(t *testing.T) {
	var lines string
	for _, outcome := range []string{"ok", "robots_denied", "timeout", "unknown", "of_a_later_release"} {
		lines += fmt.Sprintf(`{"url":%q,"outcome":%[1]q}`+"\n", outcome)
	}
	for _, c := range []struct {
		outcomes []string
		failed   bool
		want     string
	}{
		{nil, false, "ok robots_denied timeout unknown of_a_later_release"},
		{nil, true, "timeout unknown of_a_later_release"},
		{[]string{"unknown", "ok"}, false, "ok unknown"},
		{[]string{"Timeout, OK"}, false, "ok timeout"},
		{[]string{"robots_denied"}, true, "robots_denied timeout unknown of_a_later_release"},
	} {
		filter, err := NewFilter(c.outcomes, c.failed)
		check(t, err)
		got, done := export(t, lines, URLs, filter)
		if want := strings.Fields(c.want); !slices.Equal(strings.Fields(got), want) || done.Rows != int64(len(want)) {
			t.Errorf("%v, failed %v: %d rows, %q", c.outcomes, c.failed, done.Rows, got)
		}
	}
}

func TestAFilterChangesNoColumn(t *testing.T) {
	lines := withMeta(`{"id":1}`)
	text, _ := export(t, lines, Parquet, Filter{failed: true})
	if got := readParquet(t, text); len(got.cells) != 0 || got.types["id"] != "INT(64,true)" {
		t.Errorf("got %+v", got)
	}
	if text, _ = export(t, lines, CSV, Filter{failed: true}); !strings.HasPrefix(text, `"url","host",`) || !strings.HasSuffix(text, `,"id"`+"\n") {
		t.Errorf("got %q", text)
	}
}

func TestDamagedLinesAreCountedAndATornOneIsNot(t *testing.T) {
	good := withMeta(`{"id":1}`)
	damaged := []string{
		"", "\x00\x00", "{}", "[]", `{"outcome":""}`, `{"outcome":"ok"}x`, `{"outcome":"ok","status":"200"}`,
		`{"outcome":"ok","fetched_at":"noon"}`, `{"outcome":"ok","meta":{"id":"text"`,
	}
	lines := good + strings.Join(damaged, "\n") + "\n" + good + strings.TrimSuffix(good, "\n")
	got, done := export(t, lines, JSONL, Filter{})
	if want := (Summary{Rows: 2, Unreadable: results.Unreadable{Lines: int64(len(damaged)), First: 2}}); done != want || got != good+good {
		t.Errorf("got %+v: %s", done, got)
	}
	if got := asParquet(t, lines+"\n"+withMeta("{\"text\":\"a\xffb\"}")); got.types["id"] != "INT(64,true)" || got.cells["text"][3] != "a\ufffdb" {
		t.Errorf("got %+v", got)
	}
}

func TestLongLinesFillSeveralRowGroups(t *testing.T) {
	const count = 12
	text := strings.Repeat("x", groupBytes/(count-2))
	var lines strings.Builder
	for i := range count {
		lines.WriteString(withMeta(fmt.Sprintf(`{"text":"%d%s"}`, i, text)))
	}
	file, _ := export(t, lines.String(), Parquet, Filter{})
	opened, err := parquet.OpenFile(strings.NewReader(file), int64(len(file)))
	check(t, err)
	if groups := len(opened.RowGroups()); groups != 2 || opened.NumRows() != count {
		t.Fatalf("%d rows in %d groups", opened.NumRows(), groups)
	}
	for i, cell := range readParquet(t, file).cells["text"] {
		if cell != fmt.Sprint(i)+text {
			t.Errorf("row %d holds %.20s, of %d bytes", i, cell, len(cell))
		}
	}
}

func TestLinesAddedMeanwhileAreLeftOut(t *testing.T) {
	folder, path := open(t, withMeta(`{}`))
	check(t, os.WriteFile(path, []byte(withMeta(`{}`, `{"new":1}`)), 0o600))
	if done, err := Write(t.Context(), io.Discard, folder, CSV, Filter{}); err != nil || done.Rows != 1 {
		t.Errorf("%d rows, %v", done.Rows, err)
	}
}

// rewriter replaces the results once an export has begun to write.
type rewriter struct{ path, lines string }

func (r rewriter) Write(p []byte) (int, error) {
	return len(p), os.WriteFile(r.path, []byte(r.lines), 0o600)
}

func TestResultsRewrittenBetweenThePassesAreAnError(t *testing.T) {
	start := strings.Repeat(withMeta(`{"k":"`+strings.Repeat("x", 1000)+`"}`), 1000)
	for _, end := range []string{"", withMeta(`{"b":1}`)} {
		folder, path := open(t, start+withMeta(`{"a":1}`))
		if _, err := Write(t.Context(), rewriter{path, start + end}, folder, CSV, Filter{}); !errors.Is(err, errChanged) {
			t.Errorf("ending in %q: got %v", end, err)
		}
	}
}

func TestAnExportCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	folder, _ := open(t, withMeta(`{}`))
	if _, err := Write(ctx, io.Discard, folder, Parquet, Filter{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
