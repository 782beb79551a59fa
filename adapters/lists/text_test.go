package lists

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
)

func TestALineIsOneURL(t *testing.T) {
	got := mustCollect(t, input(t, "-", "\ufeffa.io/1\r\n\n# note\r  a.io/b c,d#e  \na.io/3", Options{}))
	want := []Row{{URL: "a.io/1", Line: 1}, {URL: "a.io/b c,d#e", Line: 4}, {URL: "a.io/3", Line: 5}}
	if !slices.Equal(got, want) {
		t.Errorf("rows = %v", got)
	}
}

func TestATextListIsNotTakenForATable(t *testing.T) {
	for _, lines := range [][]string{
		{"http://a.test/w_1,h_2/a.jpg", "http://a.test/w_3,h_4/b.jpg"},
		{"http://a.test/a;id=1", "http://a.test/b;id=2"},
		{"example.com/a,b", "example.com/c,d"},
		{`http://a.test/?q=["a","b"]`, `http://a.test/?q=1,"b"`},
		{"http://a.test/from,http://b.test/", "http://a.test/x,http://c.test/"},
		{"not a URL", "http://a.test/1,2", "http://a.test/3,4"},
		{"nonsense", "http://a.test/1,2"},
		{"My links, 2024", "http://a.test/1,2", "http://a.test/3,4"},
		{"Links to fetch", "http://a.test/1"},
		{"ftp://a.test/1,2", "http://a.test/3,4"},
		{"http://[::1", "http://a.test/3;4"},
		{"{broken", "http://a.test/1"},
		{"[::1]/a", "BMW.com"},
	} {
		for _, name := range []string{"-", "list", "list.txt"} {
			wantRows(t, input(t, name, "# url, one a line\n"+strings.Join(lines, "\n"), Options{}), lines...)
		}
	}
}

func TestLongRowsAreRefusedWithoutBeingHeld(t *testing.T) {
	const size = 32 * MaxRowBytes
	long := strings.Repeat("x", size)
	for name, c := range map[string]struct{ head, row, last string }{
		"text":  {"", "http://a.test/%s%d\n", "http://a.test/3"},
		"csv":   {"url,n\n", "http://a.test/,%s%d\n", "http://a.test/3,"},
		"jsonl": {"", `{"url":"%s%d"}` + "\n", `{"url":"http://a.test/3"}`},
	} {
		in := input(t, "-", c.head+fmt.Sprintf(c.row, long, 1)+fmt.Sprintf(c.row, long, 2)+c.last, Options{})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		rows := mustCollect(t, in)
		runtime.ReadMemStats(&after)
		if len(rows) != 3 || rows[0].Problem != problemTooLong || rows[0].Digest == rows[1].Digest || rows[2].URL != "http://a.test/3" {
			t.Errorf("%s: rows = %v", name, rows)
		}
		if spent := after.TotalAlloc - before.TotalAlloc; spent > size/4 {
			t.Errorf("%s: allocated %d bytes", name, spent)
		}
	}
}

func TestTheLimitIsExactWithAnyLineEnding(t *testing.T) {
	longest := "http://a.test/" + strings.Repeat("x", MaxRowBytes-len("http://a.test/"))
	for _, end := range []string{"\n", "\r\n", "\r"} {
		wantRows(t, input(t, "-", longest+end+longest+"x"+end+longest, Options{}), longest, "line 2: "+problemTooLong, longest)
	}
}

func TestARowIsGivenBeforeMoreArrives(t *testing.T) {
	for _, start := range []string{
		"http://a.test/1\n", "http://a.test/1\r", "# note\n\nhttp://a.test/1\n", "http://a.test/1\ta cat\n",
		"id,url\n1,http://a.test/1\n", "1;http://a.test/1\n", `{"link":"http://a.test/1"}` + "\n",
		gzipped("http://a.test/1\n"), zstded("http://a.test/1\n"), utf16LE("\ufeffhttp://a.test/1\n"),
	} {
		synctest.Test(t, func(t *testing.T) {
			r, w := io.Pipe()
			defer func() { _ = w.Close() }()
			go func() { _, _ = io.WriteString(w, start) }()
			var first Row
			go func() {
				_ = Stream("-", iotest.OneByteReader(r), Options{}).Each(func(row Row) bool { first = row; return false })
			}()
			synctest.Wait()
			if first.URL != "http://a.test/1" {
				t.Errorf("%q: the first row is %+v", start, first)
			}
		})
	}
}

func TestATextLineCostsOneAllocation(t *testing.T) {
	const lines = 20000
	text := strings.Repeat("https://example.com/images/12345678.jpg\n", lines)
	allocations := testing.AllocsPerRun(1, func() { _ = input(t, "-", text, Options{}).Each(func(Row) bool { return true }) })
	if allocations > lines+100 {
		t.Errorf("%v allocations for %d lines", allocations, lines)
	}
}

func BenchmarkRows(b *testing.B) {
	const rows, url = 200000, "https://example.com/images/12345678.jpg"
	for _, c := range []struct{ name, head, row string }{
		{"list.txt", "", url},
		{"list.csv", "id,url,caption\n", "12345678," + url + `,"a cat, asleep"`},
		{"list.jsonl", "", `{"id":12345678,"url":"` + url + `","caption":"a cat, asleep"}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			in := input(b, c.name, c.head+strings.Repeat(c.row+"\n", rows), Options{})
			for b.Loop() {
				must(0, in.Each(func(Row) bool { return true }))
			}
			b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
