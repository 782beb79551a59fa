package settings

import "github.com/urlflow/urlflow/adapters/lists"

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
