package answer

import (
	"errors"
	"io"
	"net/http"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/decode"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

// CanDecode is false for a part of a coded stream.
func CanDecode(resp *http.Response) bool {
	return resp.StatusCode != http.StatusPartialContent || !IsPart(resp.Header)
}

// Decode drops the label of a file's own packing too, since whoever obeyed it
// later would get something other than the file.
func Decode(body io.Reader, header http.Header, options decode.Options) (io.ReadCloser, error) {
	codings := decode.Codings(header["Content-Encoding"])
	if len(codings) > 0 {
		delete(header, "Content-Encoding")
	}
	decoded, err := decode.NewReader(body, codings, options)
	if err != nil {
		return nil, err
	}
	return decoded, nil
}

// Undecodable is the failure of a decoder that has been given size bytes.
func Undecodable(err error, size int64) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return failure.Transient(core.Truncated, "the compressed body ended early, after %d bytes", size)
	}
	return failure.Permanent(core.BadResponse, "the compressed body is damaged: %v", err)
}
