package since

import (
	"bufio"
	"io"
	"math"
	"net/textproto"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/results"
)

// maxHeadBytes bounds the head of a record.
const maxHeadBytes = 1 << 20

// firstCapture returns what the revisit record of a not_modified line refers to. That is unknown
// without a record, as when the shards have been moved away, and a digest still finds the body.
func firstCapture(dir string, line *results.Line) (url string, at time.Time) {
	if line.Offset == nil || !filepath.IsLocal(line.Path) {
		return "", time.Time{}
	}
	fields, err := recordFields(filepath.Join(dir, line.Path), *line.Offset)
	if err == nil {
		at, err = time.Parse(time.RFC3339Nano, fields.Get("WARC-Refers-To-Date"))
	}
	if err != nil {
		return "", time.Time{}
	}
	return fields.Get("WARC-Refers-To-Target-URI"), at
}

// recordFields reads the head of the record that begins a gzip member.
func recordFields(shard string, offset int64) (textproto.MIMEHeader, error) {
	file, err := os.Open(shard)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	member, err := gzip.NewReader(io.NewSectionReader(file, offset, math.MaxInt64))
	if err != nil {
		return nil, err
	}
	head := textproto.NewReader(bufio.NewReader(io.LimitReader(member, maxHeadBytes)))
	if _, err := head.ReadLine(); err != nil {
		return nil, err
	}
	return head.ReadMIMEHeader()
}
