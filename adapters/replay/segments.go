package replay

import (
	"errors"
	"io"
	"slices"
	"strconv"
)

var errSegments = errors.New("the archives lack some of its segments")

// segments reads a block that goes on in continuation records, which may be in any file.
type segments struct {
	fetcher *Fetcher
	origin  string
	// present is the segment of that number, and done closes it.
	present record
	number  int
	done    func()
	size    int64
}

func (s *segments) Read(p []byte) (int, error) {
	for {
		n, err := s.present.block.Read(p)
		if s.size += int64(n); !errors.Is(err, io.EOF) {
			return n, err
		}
		if err := s.advance(); err != nil || n > 0 {
			return n, err
		}
	}
}

// advance returns io.EOF after the last segment, which is the one with the total length.
func (s *segments) advance() error {
	if total := s.present.header.Get("WARC-Segment-Total-Length"); total != "" {
		if total != strconv.FormatInt(s.size, 10) {
			return errSegments
		}
		return io.EOF
	}
	next := segmentName(s.origin, strconv.Itoa(s.number+1))
	for at := range s.fetcher.index.find(next) {
		c, done, err := s.fetcher.open(at)
		if err != nil {
			return err
		}
		if slices.Contains(c.names(), next) && !c.isCut() {
			s.done()
			s.present, s.number, s.done = c.record, s.number+1, done
			return nil
		}
		done()
	}
	return errSegments
}
