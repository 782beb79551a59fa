package replay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/warcfield"
	"github.com/urlflow/urlflow/adapters/results"
)

// maxURLs keeps the index within about 4 GiB.
const maxURLs = 50_000_000

// index finds a URL's record.
type index struct {
	files []string
	byURL map[results.RowID]place
}

type place struct {
	location
	file int32
	// good is set if the record is whole, and leads to a body.
	good bool
}

func keyOf(normalURL string) results.RowID { return results.NewRowID(normalURL, "") }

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

// add reads a file to its end. Of a damaged one, it keeps the records before the damage.
func (f *Fetcher) add(path string) error {
	r, err := openRecords(path, location{})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer r.close()
	f.index.files = append(f.index.files, path)
	for count := 0; ; count++ {
		found, err := r.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && count == 0:
			return fmt.Errorf("%s is no WARC file: %w", path, err)
		case err != nil:
			f.config.Logger.Warn("a WARC file is damaged, and the rest of it is left out", "file", path, "records", count, "error", err)
			return nil
		case len(f.index.byURL) >= maxURLs:
			return fmt.Errorf("%s: the archives have more than %d URLs", path, maxURLs)
		}
		f.note(found)
	}
}

// note lets a later record of a URL replace an earlier one, unless only the earlier is good.
func (f *Fetcher) note(found record) {
	at := place{location: found.at, file: int32(len(f.index.files) - 1)}
	switch found.header.Get("WARC-Type") {
	case "resource":
		at.good = true
	case "response":
		head, err := readAnswer(bufio.NewReader(io.LimitReader(found.block, maxHeadBytes)))
		at.good = err == nil && head.StatusCode < http.StatusBadRequest && head.StatusCode != http.StatusNotModified
	case "revisit":
		own, _ := f.urlIn(found, "WARC-Target-URI")
		other, refers := f.urlIn(found, "WARC-Refers-To-Target-URI")
		at.good = refers && other != own
	default:
		return
	}
	// Damage is reported when the next record is read.
	if _, err := io.Copy(io.Discard, found.block); err != nil || found.header.Get("WARC-Truncated") != "" {
		at.good = false
	}
	for _, field := range []string{"WARC-Target-URI", warcfield.RequestedURI} {
		if url, ok := f.urlIn(found, field); ok && (at.good || !f.index.byURL[keyOf(url)].good) {
			f.index.byURL[keyOf(url)] = at
		}
	}
}

// urlIn returns a field's URL in its normal form, if it is an http or https one.
func (f *Fetcher) urlIn(found record, field string) (string, bool) {
	text := strings.Trim(found.header.Get(field), "<>") // as WARC 1.0 had it
	url, err := f.config.Normalize(text)
	return url, err == nil && strings.HasPrefix(strings.ToLower(text), "http")
}
