package filetype_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/adapters/filetype"
	"github.com/urlflow/urlflow/core"
)

const (
	jpeg    = "\xff\xd8\xff\xe0\x00\x10JFIF\x00\x01"
	png     = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
	avif    = "\x00\x00\x00\x1cftypavif\x00\x00\x00\x00avifmif1miaf"
	mp4     = "\x00\x00\x00\x18ftypisom\x00\x00\x02\x00isomiso2"
	unknown = "\x07\x01\x02\x03\x04 no format begins so"
	page    = "<!DOCTYPE html><title>Not found</title>"
	drawing = `<svg xmlns="http://www.w3.org/2000/svg"/>`
	table   = "id,name\n1,a\n2,b\n"
)

func zipOf(tb testing.TB, names ...string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range names {
		if _, err := archive.Create(name); err != nil {
			tb.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		tb.Fatal(err)
	}
	return data.String()
}

func judge(tb testing.TB, pattern, body, label string) error {
	tb.Helper()
	filter, err := filetype.NewFilter([]string{pattern})
	if err != nil {
		tb.Fatal(err)
	}
	return filter.Check([]byte(body), label)
}

func TestNoErrorPageIsAnImage(t *testing.T) {
	for body, found := range map[string]string{
		page:                     "text/html",
		page + "\x00\x0b":        "text/html",
		"":                       "empty",
		"Not found":              "text/plain",
		"\xff\xfeN\x00o\x00":     "text/plain",
		`{"error": "not found"}`: "application/json",
		`<?xml version="1.0"?><Error><Code>NoSuchKey</Code></Error>`: "text/xml",
		`<?xml version="1.0"?><html><body>` + drawing:                "text/html",
	} {
		for _, label := range []string{"image/jpeg", "image/x-rare", "image/svg+xml", ""} {
			for _, pattern := range []string{"image/*", "image/jpeg", "image/x-rare", "image/svg+xml"} {
				if err := judge(t, pattern, body, label); !errors.Is(err, core.ErrRejected) ||
					!strings.Contains(err.Error(), "it is "+found) || !strings.Contains(err.Error(), label) {
					t.Errorf("%q labelled %q, for %s: %v", body, label, pattern, err)
				}
			}
		}
	}
}

func TestBytesDecideAndLabelsFillIn(t *testing.T) {
	const word = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	docx, archive := zipOf(t, "[Content_Types].xml", "word/document.xml"), zipOf(t, "a.txt")
	for _, c := range []struct{ body, label, takenBy, refusedBy string }{
		{jpeg, "text/html", "image/* image/jpeg IMAGE/JPG image/pjpeg;q=1 */*", "text/html text/* image/png application/*"},
		{jpeg, "application/octet-stream", "image/* application/octet-stream", "application/*"},
		{png, "image/jpeg", "image/png image/x-png", "image/jpeg"},
		{avif, "", "image/* image/avif", "video/* video/mp4"},
		{mp4, "image/avif", "video/*", "image/*"},
		{mp4, "audio/x-m4a", "audio/* audio/mp4", ""},
		{"P6\n1 1\n255\n\x00\x01\x02", "", "image/*", "text/*"},
		{drawing, "text/plain", "image/svg+xml */*", "image/* text/plain"},
		{"\ufeff<!DOCTYPE svg>\n<svg>", "image/svg+xml", "image/svg+xml", "image/*"},
		{unknown, "image/jpeg", "application/octet-stream", "image/*"},
		{unknown, "image/jfif", "", "image/*"},
		{unknown, "image/*", "", "image/*"},
		{unknown, "image/x-tga", "image/* image/x-tga", "image/png"},
		{unknown, "text/plain", "", "text/*"},
		{docx, "", word + " application/zip application/x-zip-compressed", "application/pdf"},
		{archive, word, word + " application/zip", ""},
		{archive, "application/pdf", "application/*", word + " application/pdf"},
		{"one column\n", "Text/CSV; charset=utf-8", "text/csv text/* text/plain", "application/json"},
		{"one column\n", "text/plain", "text/plain", "text/csv"},
		{strings.Repeat(table, 9) + "\x0b", "text/csv", "text/csv", ""},
		{table, "application/octet-stream", "text/csv text/plain", "application/octet-stream"},
		{"", "text/csv", "text/csv", "application/pdf"},
		{"a: 1\n", "application/yaml", "application/yaml", "text/csv"},
		{page, "text/csv", "text/html text/*", "text/csv text/plain"},
		{"<span>Hello</span>", "text/html, text/html", "text/html", ""},
		{"<p>Logo</p>\n# Title", "text/markdown", "text/markdown", ""},
		{`<?xml version="1.0"?><!DOCTYPE html><html>`, "", "text/html application/xhtml+xml", ""},
		{`<?xml version="1.0"?><rss version="2.0">`, "text/html", "application/rss+xml application/xml", "text/html"},
		{`{"error": 404}`, "text/csv", "application/json", "text/csv text/plain"},
		{`{"a": 1}`, "application/ld+json", "application/ld+json application/json", ""},
		{`{"a": NaN}`, "application/json", "application/json", ""},
		{"{}\n{}\n", "application/json", "application/json application/jsonl", ""},
		{"Not found", "application/json", "text/plain", "application/json"},
		{"Not found", "application/pdf", "text/plain", "application/pdf application/*"},
	} {
		for pattern := range strings.FieldsSeq(c.takenBy) {
			if err := judge(t, pattern, c.body, c.label); err != nil {
				t.Errorf("%.40q labelled %q, for %s: %v", c.body, c.label, pattern, err)
			}
		}
		for pattern := range strings.FieldsSeq(c.refusedBy) {
			if judge(t, pattern, c.body, c.label) == nil {
				t.Errorf("%.40q labelled %q passes for %s", c.body, c.label, pattern)
			}
		}
	}
}

func TestWhatIsNoTypeIsRefused(t *testing.T) {
	for _, pattern := range []string{"", "jpg", ".jpg", "image", "image/", "imgae/*", "*/png", "image/jp*", "image/a b", "image/png,image/gif"} {
		if _, err := filetype.NewFilter([]string{"image/*", pattern}); err == nil || !strings.Contains(err.Error(), `"`+pattern+`"`) {
			t.Errorf("%q: %v", pattern, err)
		}
	}
}

func BenchmarkIdentify(b *testing.B) {
	for label, body := range map[string]string{"image/jpeg": jpeg, "text/html": page, "text/plain": "Some words.\n"} {
		start := []byte(strings.Repeat(body, 4096)[:4096])
		b.Run(label, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				filetype.Identify(start, label)
			}
		})
	}
}
