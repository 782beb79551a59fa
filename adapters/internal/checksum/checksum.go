// Package checksum reads the checksums that lists give for their bodies.
package checksum

import (
	"bytes"
	"crypto/md5"  //nolint:gosec // publishers give these
	"crypto/sha1" //nolint:gosec // and these
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"
)

// The algorithms, as a list names them.
const (
	SHA256 = "sha256"
	SHA1   = "sha1"
	MD5    = "md5"
)

// Sum is what a body's digest should be. The zero Sum checks nothing.
type Sum struct {
	Algorithm string
	Digest    []byte
}

// Parse reads ALGORITHM:HEX, or bare hex, in any letter case. An empty cell gives the zero Sum.
func Parse(cell string) (Sum, error) {
	text := strings.ToLower(strings.TrimSpace(cell))
	if text == "" {
		return Sum{}, nil
	}
	separator := strings.IndexAny(text, ":=")
	named := strings.NewReplacer("-", "", "_", "", " ", "").Replace(text[:max(separator, 0)])
	digest, err := hex.DecodeString(strings.TrimSpace(text[separator+1:]))
	algorithm := algorithmOf(len(digest))
	if err != nil || algorithm == "" || separator >= 0 && named != algorithm {
		return Sum{}, fmt.Errorf("the row's checksum %.140q is not sha256:HEX, sha1:HEX or md5:HEX, with 64, 40 or 32 digits", cell)
	}
	return Sum{algorithm, digest}, nil
}

func algorithmOf(digestBytes int) string {
	switch digestBytes {
	case sha256.Size:
		return SHA256
	case sha1.Size:
		return SHA1
	case md5.Size:
		return MD5
	}
	return ""
}

// OtherHash returns nil unless the sum needs a hash beside SHA-256, which every body gets.
func (s Sum) OtherHash() hash.Hash {
	switch s.Algorithm {
	case SHA1:
		return sha1.New() //nolint:gosec // see above
	case MD5:
		return md5.New() //nolint:gosec // see above
	}
	return nil
}

// Check fails unless a body with this digest, by the sum's algorithm, is the one that is meant.
func (s Sum) Check(digest []byte) error {
	if s.Algorithm == "" || bytes.Equal(digest, s.Digest) {
		return nil
	}
	return fmt.Errorf("the body's %s is %s, and its row gives %x", s.Algorithm, hex.EncodeToString(digest), s.Digest)
}
