package lists

import (
	"bytes"
	"strings"
)

// textReader reads one URL a line.
type textReader struct{ lines *lineReader }

func (s *source) asText(sure bool) guess {
	return guess{sure: sure, read: func(lines *lineReader) (Reader, error) {
		reader := textReader{lines}
		if _, lack := s.findNeeds(nil); lack != nil {
			// A list without rows lacks nothing.
			if _, err := reader.Next(); err == nil {
				return nil, lack
			}
		}
		return s.resolving(reader, ""), nil
	}}
}

func (r textReader) Next() (Row, error) {
	for {
		l, err := r.lines.next()
		if err != nil {
			return Row{}, err
		}
		if l.bad != nil {
			return *l.bad, nil
		}
		if text := l.content(); len(text) > 0 {
			return Row{URL: string(text), Line: l.number}, nil
		}
	}
}

// content is the line without padding, or nothing if it is a comment.
func (l line) content() []byte {
	text := bytes.TrimSpace(l.text)
	if len(text) > 0 && (text[0] == '#' || text[0] == '`' && isFence(string(text))) {
		return nil
	}
	return text
}

// isFence reports whether a line is one of those around a list copied from Markdown.
func isFence(text string) bool {
	language, found := strings.CutPrefix(strings.TrimSpace(text), "```")
	return found && strings.Trim(language, "abcdefghijklmnopqrstuvwxyz") == ""
}
