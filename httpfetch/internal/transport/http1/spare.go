package http1

import "net/http"

// maxSpareFields keeps one long head from staying in memory.
const maxSpareFields = 32

// Spare is memory for one answer after another. It is still in the processor's cache, as new
// memory would not be. The zero value is ready, and a nil one gives new memory each time.
type Spare struct {
	answer answer
	header http.Header
	values [maxSpareFields]string
}

func (s *Spare) newAnswer() *answer {
	if s == nil {
		return new(answer)
	}
	s.answer = answer{}
	return &s.answer
}

func (s *Spare) newHeader(fields int) (http.Header, []string) {
	switch {
	case s == nil || fields > maxSpareFields:
		return make(http.Header, fields), make([]string, fields)
	case s.header == nil:
		s.header = make(http.Header, fields)
	}
	clear(s.header)
	return s.header, s.values[:]
}
