package spool

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/urlflow/urlflow/core"
)

const (
	// maxParts bounds the parts that wait. The download of a further one starts again.
	maxParts   = 4096
	noteSuffix = ".note"
)

// Parts is a folder with the starts of large bodies, which outlast a deferral and a
// kill. It is a cache: whatever a crash has lost or torn there is downloaded again. It is
// safe for concurrent use.
//
// A part is a file of bytes and a note. Its name is never used again, so that no note
// can outlive its bytes and describe others.
type Parts struct {
	dir string

	mu sync.Mutex
	// waiting has the path of each URL's part, unless a body has taken it.
	waiting map[string]string
	// count spares most downloads the mutex.
	count atomic.Int64
}

// note describes a part. A release that cannot read one drops the part.
type note struct {
	URL  string    `json:"url"`
	Head core.Head `json:"head"`
	// Start is kept if the body's type is judged.
	Start []byte `json:"start,omitempty"`
	// Algorithm is that of the marks' other digests.
	Algorithm string `json:"algorithm,omitempty"`
	// Synced is on the disk for sure. Latest is, unless the power failed.
	Synced mark `json:"synced"`
	Latest mark `json:"latest"`
}

// OpenParts takes up the parts in dir, which is made when it is needed, and deletes all else there.
func OpenParts(dir string) (*Parts, error) {
	p := &Parts{dir: dir, waiting: map[string]string{}}
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		path, isNote := strings.CutSuffix(filepath.Join(dir, file.Name()), noteSuffix)
		if n, ok := readNote(path); !ok {
			removePart(path)
		} else if isNote {
			p.put(n, path)
		}
	}
	return p, nil
}

// Forget deletes the part of a URL that has ended.
func (p *Parts) Forget(url string) {
	if path := p.take(url); path != "" {
		removePart(path)
	}
}

// Clear deletes the folder. No body may be using it.
func (p *Parts) Clear() error { return os.RemoveAll(p.dir) }

func (p *Parts) newPath() (string, error) {
	return filepath.Join(p.dir, rand.Text()), os.MkdirAll(p.dir, 0o777)
}

// take returns nothing if the URL has no part that waits.
func (p *Parts) take(url string) (path string) {
	if p == nil || p.count.Load() == 0 {
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	path = p.waiting[url]
	delete(p.waiting, url)
	p.count.Store(int64(len(p.waiting)))
	return path
}

// put lets a part wait. Two rows may have one URL, and the longer of their parts stays.
func (p *Parts) put(n note, path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if rival, taken := p.waiting[n.URL]; taken {
		if other, _ := readNote(rival); other.Latest.Size > n.Latest.Size {
			path, rival = rival, path
		}
		removePart(rival)
	} else if len(p.waiting) >= maxParts {
		removePart(path)
		return
	}
	p.waiting[n.URL] = path
	p.count.Store(int64(len(p.waiting)))
}

// removePart leaves what it cannot delete to [Parts.Clear].
func removePart(path string) {
	_ = os.Remove(path + noteSuffix)
	_ = os.Remove(path)
}

// write puts the note over the one before, as a first line with its checksum.
func (n *note) write(path string, sync bool) error {
	text, err := json.Marshal(n)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path+noteSuffix, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if _, err = fmt.Fprintf(file, "%s %s\n", seal(text), text); err == nil && sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func readNote(path string) (n note, ok bool) {
	content, _ := os.ReadFile(path + noteSuffix)
	line, _, _ := bytes.Cut(content, []byte("\n"))
	sum, text, _ := bytes.Cut(line, []byte(" "))
	return n, string(sum) == seal(text) && json.Unmarshal(text, &n) == nil
}

func seal(text []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text)) }
