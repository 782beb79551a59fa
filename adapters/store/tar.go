package store

import (
	"archive/tar"
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/urlflow/urlflow/adapters/filetype"
	"github.com/urlflow/urlflow/adapters/internal/metajson"
	"github.com/urlflow/urlflow/internal/durable"
)

// The extensions of what a sample has beside its body.
const (
	captionExtension = ".txt"
	resultExtension  = ".json"
)

// tarBlock is the unit of an archive.
const tarBlock = 512

// webDataset writes tar shards in which a sample is a few files under one key: the
// body, perhaps a caption, and its result as JSON. An offset is that of the body's first byte.
type webDataset struct {
	naming Naming
	logger *slog.Logger
	// warned is set once a row has lacked the caption's column.
	warned bool
	line   []byte
}

func newWebDataset(config Config) *webDataset {
	return &webDataset{naming: config.Naming, logger: config.Logger}
}

func (*webDataset) extension() string                { return ".tar" }
func (*webDataset) begin(*durable.Log, string) error { return nil }

// trailer is the two empty blocks that end an archive.
func (*webDataset) trailer() []byte { return make([]byte, 2*tarBlock) }

func (w *webDataset) prepare(item Item) (extra int64, kept bool) {
	if w.naming.CaptionColumn != "" {
		extra += int64(2*tarBlock + len(item.Line.Meta))
	}
	if item.key != "" {
		extra += 3 * 3 * tarBlock // each file may need an extended header for it
	}
	return extra, item.Body != nil
}

func (w *webDataset) write(ctx context.Context, shard *durable.Log, item Item) error {
	extension, err := w.bodyExtension(item)
	if err != nil {
		return err
	}
	archive, key := tar.NewWriter(shard), item.key
	if key == "" {
		key = item.rowID().Short()
	}
	begin := func(extension string, size int64) error {
		modified := cmp.Or(item.Line.FetchedAt, time.Now()).Truncate(time.Second)
		return archive.WriteHeader(&tar.Header{Name: key + extension, Size: size, Mode: 0o644, ModTime: modified})
	}
	add := func(extension string, data []byte) error {
		err := begin(extension, int64(len(data)))
		if err == nil {
			_, err = archive.Write(data)
		}
		return err
	}

	if err := begin(extension, item.Body.Size()); err != nil {
		return err
	}
	item.Line.Offset = new(shard.Len())
	if err := item.Body.CopyTo(ctx, archive); err != nil {
		return err
	}
	if w.naming.CaptionColumn != "" {
		if err := add(captionExtension, w.caption(item)); err != nil {
			return err
		}
	}
	w.line = item.Line.Append(w.line[:0])
	if err := add(resultExtension, w.line); err != nil {
		return err
	}
	return archive.Flush()
}

func (w *webDataset) bodyExtension(item Item) (string, error) {
	extension := w.naming.extension()
	if extension == "" {
		start, err := item.Body.Start()
		if err != nil {
			return "", err
		}
		extension = sampleExtension(filetype.Identify(start, item.Line.ContentType), item.Line.URL)
	}
	if extension == resultExtension || extension == captionExtension && w.naming.CaptionColumn != "" {
		return ".body" + extension, nil
	}
	return extension, nil
}

// caption may be empty. It is written all the same, since readers fail on a sample without one.
func (w *webDataset) caption(item Item) []byte {
	text, found := metajson.Cell(string(item.Line.Meta), w.naming.CaptionColumn)
	if !found && !w.warned {
		w.warned = true
		w.logger.Warn("rows without the column of --caption-column get an empty caption", "column", w.naming.CaptionColumn)
	}
	return []byte(text)
}
