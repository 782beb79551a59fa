package replay

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/warcfield"
)

// warcFiles lists a file, or the WARC files under a folder in the order of their names.
func warcFiles(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(strings.TrimSuffix(strings.ToLower(file), ".gz"), ".warc") {
			files = append(files, file)
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no .warc or .warc.gz file", path)
	}
	return files, err
}

// scan puts a file into the index. Of a damaged one, it keeps the records before the damage.
func (f *Fetcher) scan(path string) error {
	r, err := openRecords(path, location{})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer r.close()
	s := scanner{index: f.index, file: int32(len(f.index.files)), pairs: newPairs(f.index)}
	defer s.pairs.finish()
	f.index.files = append(f.index.files, path)
	for count := 0; ; count++ {
		found, err := r.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && count == 0:
			return fmt.Errorf("%s is no WARC file: %w", path, err)
		case err != nil:
			if r.inDamagedMember() {
				f.index.dropMember(s.file, r.memberStart)
			}
			f.config.Logger.Warn("a WARC file is damaged, and the rest of it is left out", "file", path, "records", count, "error", err)
			return nil
		case len(f.index.places) >= maxRecords:
			return fmt.Errorf("%s: the archives have more than %d captures", path, maxRecords)
		}
		s.note(f.captureOf(found))
	}
}

// scanner knows what the earlier records of a file say of the next.
type scanner struct {
	index *index
	file  int32
	ours  bool
	pairs *pairs
}

func (s *scanner) note(c *capture) {
	switch {
	case c.kind == "warcinfo":
		s.ours = c.beginsWith("software: urlflow\r\n")
	case c.kind == "request":
		notGET := !c.beginsWith("GET ") && c.header.Get("Content-Length") != "0"
		if notGET {
			s.add(c)
		}
		s.pairs.add(c, half{isRequest: true, notGET: notGET})
	case c.kind == "metadata" && !s.ours && !c.beginsWith(warcfield.Outcome): // some crawlers write one for each URL
	case s.add(c) && (c.kind == "response" || c.kind == "revisit"):
		s.pairs.add(c, half{number: len(s.index.places) - 1})
	}
}

// add reports whether the record has any name.
func (s *scanner) add(c *capture) bool {
	names := c.names()
	if len(names) > 0 {
		s.index.add(place{location: c.at, file: s.file, revisit: c.kind == "revisit", ours: s.ours}, names)
	}
	return len(names) > 0
}
