package httpfetch

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"strings"

	"github.com/urlflow/urlflow/core"
)

// packRedirects uses gob, since JSON would spoil a header that is not UTF-8.
func packRedirects(last *core.Redirect) string {
	if last == nil {
		return ""
	}
	var packed bytes.Buffer
	_ = gob.NewEncoder(&packed).Encode(last) // it has only plain fields
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

func unpackRedirects(text string) (last *core.Redirect) {
	if gob.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text))).Decode(&last) != nil {
		return nil
	}
	return last
}

// weight is about the bytes of a chain of redirects.
func weight(r *core.Redirect) (size int) {
	for ; r != nil; r = r.Before {
		size += len(r.URL) + len(r.Body)
		for name, values := range r.ResponseHeader {
			for _, value := range values {
				size += len(name) + len(value)
			}
		}
	}
	return size
}
