package lists

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// sampleRows is how many rows of a list decide its layout, unless they are over MaxRowBytes together.
const sampleRows = 200

// guess is a way to read a list, judged from its first lines.
type guess struct {
	read func(*lineReader) (Reader, error)
	// sure is set if the lines are enough to go by.
	sure bool
}

// openText returns the reader for whichever text format r is in.
func (s *source) openText(head []byte, r io.Reader) (Reader, error) {
	if kind := foreignKind(head); kind != "" {
		return nil, fmt.Errorf("it is %s, not a list of URLs", kind)
	}
	head, r, err := decode(head, r, s.Encoding)
	if err != nil {
		return nil, err
	}
	if kind := suspectKind(head); kind != "" && s.Format == "" {
		return nil, fmt.Errorf("it is %s, not a list of URLs (if it is one, give its --format)", kind)
	}
	lines := newLineReader(r)
	found, sample, err := s.sniff(lines)
	if err != nil {
		return nil, err
	}
	lines.putBack(sample)
	return found.read(lines)
}

// sniff reads a sample and judges it. Of a live input it reads no more than it must.
func (s *source) sniff(lines *lineReader) (guess, []line, error) {
	var (
		sample     []line
		rows, size int
		readErr    error
	)
	for rows < sampleRows && size < MaxRowBytes {
		var l line
		if l, readErr = lines.next(); readErr != nil {
			break
		}
		if l.bad != nil && l.bad.Problem == problemEncoding {
			return guess{}, nil, fmt.Errorf("line %d: %s", l.number, problemEncoding)
		}
		sample = append(sample, l.kept())
		size += len(l.text) + 16 // so that blank lines are limited too
		if len(l.content()) == 0 && l.bad == nil {
			continue
		}
		rows++
		if s.live {
			if found, err := s.judge(sample); err == nil && found.sure {
				return found, sample, nil
			}
		}
	}
	s.sampleIsAll = errors.Is(readErr, io.EOF) && !slices.ContainsFunc(sample, func(l line) bool { return l.bad != nil })
	found, err := s.judge(sample)
	if err != nil && readErr != nil && !errors.Is(readErr, io.EOF) {
		err = readErr
	}
	return found, sample, err
}

func (s *source) judge(sample []line) (guess, error) {
	at := slices.IndexFunc(sample, func(l line) bool { return len(l.content()) > 0 })
	switch {
	case s.base != nil && isSums(sample):
		return s.asSums(), nil
	case (s.Format == "" || !s.isPlainList()) && isSumsOfPaths(sample):
		return guess{}, errSumsWithoutBase
	case s.Format == formatText:
		return s.asText(s.base == nil || slices.ContainsFunc(sample, func(l line) bool { return hasExtension(string(l.content())) })), nil
	case at < 0 && s.expectsTable() && len(sample) > 0:
		return s.judgeTable(sample) // its first column may begin with #
	case at < 0:
		return s.asText(false), nil
	case s.Format == formatJSONL:
		return s.judgeJSON(sample)
	case s.Format != "":
		return s.judgeTable(sample)
	}
	first := string(sample[at].content())
	switch {
	case isJSONArray(first):
		return guess{}, errors.New("it is a JSON array, not JSON Lines: pipe it through jq -c '.[]'")
	case startsAsJSON(sample), first == "{":
		return s.judgeJSON(sample)
	case s.expectsTable():
		return s.judgeTable(sample)
	case s.base == nil && isOneURL(first) && (s.named == formatText || !hasQuotedCell(first)):
		return s.asText(true), nil
	case s.named == formatJSONL && strings.ContainsAny(first[:1], `{"`):
		return s.judgeJSON(sample)
	}
	return s.judgeTable(sample)
}

// expectsTable reports whether anything but its content says that the list is a table.
func (s *source) expectsTable() bool {
	return s.isSaidToBeTable() || s.Format == "" && s.named == "" && s.numbersColumns()
}

// isSaidToBeTable goes by --format, or else by the file's name.
func (s *source) isSaidToBeTable() bool {
	format := cmp.Or(s.Format, s.named)
	return format == formatCSV || format == formatTSV
}

func isOneURL(text string) bool { return likenessOf(text) != unlikeURL }

// hasQuotedCell reports whether a line that begins with a URL goes on as only a table
// does. Quotes in a query or a fragment are no such sign.
func hasQuotedCell(text string) bool {
	before, after, _ := strings.Cut(text, `"`)
	before = strings.TrimRight(before, " ")
	return strings.Contains(after, `"`) && !strings.ContainsAny(before, "?#([{") && strings.ContainsAny(before[len(before)-1:], ",;")
}

func isJSONArray(first string) bool {
	rest, found := strings.CutPrefix(first, "[")
	rest = strings.TrimSpace(rest)
	return found && (rest == "" || rest[0] == '{' || rest[0] == '"')
}

// startsAsJSON reports whether a line that is a JSON object comes before any other with a URL.
func startsAsJSON(sample []line) bool {
	for _, l := range sample {
		text := l.content()
		if bytes.HasPrefix(text, []byte("{")) {
			if _, problem := parseObject(text); problem == "" {
				return true
			}
		} else if bytes.Contains(text, []byte("://")) || isOneURL(string(text)) {
			return false
		}
	}
	return false
}
