package lists

import (
	"errors"
	"slices"
)

// A needed key may be left out of many rows, so it is looked for well beyond the sample.
const (
	maxSearchedLines = 10_000
	maxSearchedBytes = 16 << 20
)

// jsonKeys is what some lines of JSON Lines show of their columns.
type jsonKeys struct {
	columns []column
	// index has the columns by their folded names.
	index map[string]int
	// objects and urls count the lines that are an object, and a string.
	objects, urls int
}

func (k *jsonKeys) see(l line) {
	text := l.content()
	if _, ok := stringValue(text); ok {
		k.urls++
		return
	}
	members, problem := parseObject(text)
	k.objects += count(problem == "")
	for _, m := range members {
		name := folded(m.Key)
		if _, known := k.index[name]; !known {
			k.index[name], k.columns = len(k.columns), append(k.columns, column{name: m.Key})
		}
		value, _ := stringValue(m.Value)
		k.columns[k.index[name]].see(value)
	}
}

func (s *source) judgeJSON(sample []line) (guess, error) {
	keys := &jsonKeys{index: map[string]int{}}
	for _, l := range sample {
		keys.see(l)
	}
	if keys.objects+keys.urls == 0 && slices.ContainsFunc(sample, func(l line) bool { return len(l.content()) > 0 }) {
		return guess{}, errors.New("no line is a JSON object, so it is not JSON Lines: put each on one line with jq -c, or give its --format")
	}
	key, sure := "url", keys.urls > 0
	lacksURLs := s.URLColumn != "" && columnNumber(s.URLColumn) == 0 && matchColumn(keys.columns, s.URLColumn) < 0
	if lacksURLs && s.mayLack {
		key = s.URLColumn
	} else if len(keys.columns) > 0 {
		url, err := s.findURLs(keys.columns)
		if lacksURLs {
			return guess{}, sparseError{err}
		}
		if err != nil {
			return guess{}, err
		}
		found := keys.columns[url]
		key, sure = found.name, found.urls > 0 || namingOf(found.name) == namedURL || s.base != nil && found.shape >= shapeWords
	}
	return guess{sure: sure, read: func(lines *lineReader) (Reader, error) {
		needs, err := s.searchNeeds(lines, keys)
		if err != nil {
			return nil, err
		}
		url, hasKey := keys.index[folded(key)]
		return s.resolving(needs.wrap(&jsonReader{lines: lines, key: key, keepURL: hasKey && needs.has(url)}), key), nil
	}}, nil
}

// searchNeeds reads ahead until every needed key has shown itself, and puts the lines back.
func (s *source) searchNeeds(lines *lineReader, keys *jsonKeys) (needs, error) {
	var held []line
	found, lack := s.findNeeds(keys.columns)
	for size := 0; lack != nil && len(held) < maxSearchedLines && size < maxSearchedBytes; {
		l, err := lines.next()
		if err != nil {
			break // the next read meets it again
		}
		held, size = append(held, l.kept()), size+len(l.text)
		known := len(keys.columns)
		if keys.see(l); len(keys.columns) > known {
			found, lack = s.findNeeds(keys.columns)
		}
	}
	lines.putBack(held)
	if lack == nil || s.mayLack || keys.objects+keys.urls == 0 {
		return found, nil
	}
	return nil, sparseError{lack}
}

// sparseError is the lack of a key for which the rows may just have no value.
type sparseError struct{ error }
