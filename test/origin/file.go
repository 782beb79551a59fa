package origin

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// Noise is that many bytes that no other seed gives.
func Noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it cannot fail
	return string(data)
}

// File serves one file at any path but /robots.txt, with a strong ETag and ranges,
// and breaks its answers off where it is told to.
type File struct {
	mu      sync.Mutex
	content []byte
	version int
	breaks  []Break
	sent    int
	stalled bool
}

// Break ends the first answer that reaches an offset of the file. With Stall, the
// connection stays open and silent until the client leaves.
type Break struct {
	At    int
	Stall bool
}

// NewFile takes the breaks in the order in which they are to happen.
func NewFile(content string, breaks ...Break) *File {
	return &File{content: []byte(content), breaks: breaks}
}

// Replace makes the file another version.
func (f *File) Replace(content string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.content = []byte(content)
	f.version++
}

// Cost is the bytes that were sent, over the file's size.
func (f *File) Cost() float64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return float64(f.sent) / float64(len(f.content))
}

// Stalled reports whether an answer has stalled.
func (f *File) Stalled() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.stalled
}

func (f *File) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == robotsPath {
		http.NotFound(w, r)
		return
	}
	f.mu.Lock()
	content := bytes.NewReader(f.content)
	w.Header().Set("Etag", fmt.Sprintf(`"v%d"`, f.version))
	f.mu.Unlock()
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(&fileWriter{w, f, r, content}, r, "", time.Time{}, content)
}

// fileWriter gets what has just been read from content.
type fileWriter struct {
	http.ResponseWriter
	file    *File
	request *http.Request
	content *bytes.Reader
}

func (w *fileWriter) Write(p []byte) (int, error) {
	f, end := w.file, int(w.content.Size())-w.content.Len()
	var due *Break
	f.mu.Lock()
	if len(f.breaks) > 0 && f.breaks[0].At < end {
		due, f.breaks = &f.breaks[0], f.breaks[1:]
		p = p[:max(len(p)-(end-due.At), 0)]
	}
	f.sent += len(p)
	f.mu.Unlock()

	n, err := w.ResponseWriter.Write(p)
	if due == nil {
		return n, err
	}
	if http.NewResponseController(w.ResponseWriter).Flush() == nil && due.Stall {
		f.mu.Lock()
		f.stalled = true
		f.mu.Unlock()
		<-w.request.Context().Done()
	}
	panic(http.ErrAbortHandler)
}
