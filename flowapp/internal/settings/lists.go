package settings

import (
	"slices"
	"strings"

	"github.com/urlflow/urlflow/adapters/lists"
)

// ListOptions says how the inputs are read.
func (s Settings) ListOptions() lists.Options {
	o := lists.Options{Format: s.Format, URLColumn: s.URLColumn, Encoding: s.Encoding, BaseURL: s.BaseURL, Output: s.Out}
	for _, needed := range []lists.Needed{
		{Flag: "--checksum-column", Column: s.ChecksumColumn, Checksum: true},
		{Flag: "--name-column", Column: s.NameColumn},
		{Flag: "--caption-column", Column: s.CaptionColumn},
	} {
		if needed.Column != "" {
			o.Needed = append(o.Needed, needed)
		}
	}
	return o
}

// NewColumns returns the columns that s needs, and that an earlier run's [Settings.Stored] does not name.
func (s Settings) NewColumns(text []byte) []lists.Needed {
	last, _ := readStored(text) // a damaged record names none
	return slices.DeleteFunc(s.ListOptions().Needed, func(n lists.Needed) bool {
		return slices.Contains(last.Values[strings.TrimPrefix(n.Flag, "--")], n.Column)
	})
}
