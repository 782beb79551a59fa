package store

import (
	"archive/tar"
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/internal/durable"
)

// webDataset writes tar shards in which a sample is two files under one key: the
// body, and its result as JSON. An offset is that of the body's first byte.
type webDataset struct{ line []byte }

func (*webDataset) extension() string                { return ".tar" }
func (*webDataset) begin(*durable.Log, string) error { return nil }

// trailer is the two empty blocks that end an archive.
func (*webDataset) trailer() []byte { return make([]byte, 1024) }

func (w *webDataset) write(ctx context.Context, shard *durable.Log, item Item) error {
	archive, key := tar.NewWriter(shard), item.rowID().Short()
	begin := func(extension string, size int64) error {
		modified := cmp.Or(item.Line.FetchedAt, time.Now()).Truncate(time.Second)
		return archive.WriteHeader(&tar.Header{Name: key + extension, Size: size, Mode: 0o644, ModTime: modified})
	}

	if err := begin(sampleExtension(item.Line), item.Body.Size()); err != nil {
		return err
	}
	item.Line.Offset = new(shard.Len())
	if err := item.Body.CopyTo(ctx, archive); err != nil {
		return err
	}

	w.line = item.Line.Append(w.line[:0])
	if err := begin(".json", int64(len(w.line))); err != nil {
		return err
	}
	if _, err := archive.Write(w.line); err != nil {
		return err
	}
	return archive.Flush()
}

// sampleExtension picks a reader's decoder, so the content type counts for more than the URL.
func sampleExtension(line *results.Line) string {
	mediaType, _, _ := strings.Cut(strings.ToLower(line.ContentType), ";")
	_, extension := splitExtension(lastSegment(line.URL))
	switch mediaType = strings.TrimSpace(mediaType); mediaType {
	case "image/jpeg", "image/jpg", "image/pjpeg":
		extension = ".jpg"
	case "image/png", "image/gif", "image/webp", "image/avif", "image/bmp", "image/tiff",
		"text/html", "application/pdf", "application/json", "video/mp4", "video/webm", "audio/flac", "audio/wav":
		_, subtype, _ := strings.Cut(mediaType, "/")
		extension = "." + subtype
	case "audio/mpeg":
		extension = ".mp3"
	case "text/plain":
		extension = ".txt"
	}
	switch extension {
	case ".json":
		return ".body.json" // the plain name is the result's
	case ".jpeg":
		return ".jpg"
	case "", ".pkl", ".pickle", ".pyd", ".pth", ".pt":
		return ".bin" // a reader would unpickle those, and so run a stranger's code
	}
	return extension
}
