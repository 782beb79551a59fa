package lists

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// Options settle what a list does not say about itself. What is left empty is found out.
type Options struct {
	// Format is one of [Formats].
	Format string
	// URLColumn is the name of the column of URLs, or its number counted from 1.
	URLColumn string
	// Encoding is that of text without a byte-order mark, by a name that browsers know.
	Encoding string
	// BaseURL, if set, is what rows that are relative paths are resolved against.
	BaseURL string
	// Needed are the columns that a list must have.
	Needed []Needed
	// Output is the folder that the run writes to, if any. It is never read as an input.
	Output string
}

const (
	formatText    = "text"
	formatCSV     = "csv"
	formatTSV     = "tsv"
	formatJSONL   = "jsonl"
	formatParquet = "parquet"
)

// Formats returns the names that [Options.Format] takes.
func Formats() []string {
	return []string{formatText, formatCSV, formatTSV, formatJSONL, formatParquet}
}

// Check returns an error that names the flag of an option with an unknown value.
func (o Options) Check() error {
	if o.Format != "" && !slices.Contains(Formats(), o.Format) {
		return fmt.Errorf("--format %q: must be one of %s", o.Format, strings.Join(Formats(), ", "))
	}
	if _, err := htmlindex.Get(o.Encoding); o.Encoding != "" && err != nil {
		return fmt.Errorf("--encoding %q: must name an encoding, such as utf-8, windows-1251 or shift_jis", o.Encoding)
	}
	if _, err := parseBase(o.BaseURL); o.BaseURL != "" && err != nil {
		return err
	}
	return nil
}

// unpackedName returns a name in lower case, without the ending that compression gave it.
func unpackedName(path string) string {
	name := strings.ToLower(path)
	for _, packed := range []string{".gz", ".gzip", ".zst", ".zstd"} {
		name = strings.TrimSuffix(name, packed)
	}
	return name
}

func isNamedParquet(path string) bool {
	return slices.Contains([]string{".parquet", ".parq", ".pq"}, filepath.Ext(unpackedName(path)))
}

// formatByName returns the text format that a file's name suggests, if any.
func formatByName(path string) string {
	switch filepath.Ext(unpackedName(path)) {
	case ".txt":
		return formatText
	case ".csv":
		return formatCSV
	case ".tsv", ".tab":
		return formatTSV
	case ".jsonl", ".ndjson", ".json":
		return formatJSONL
	}
	return ""
}
