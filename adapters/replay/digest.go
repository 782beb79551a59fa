package replay

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"io"
	"strings"
)

// digest is a WARC-Payload-Digest in one spelling, or zero.
type digest struct {
	algorithm string
	// sum has its bytes, or its text if that cannot be decoded.
	sum string
}

func parseDigest(field string) digest {
	label, text, _ := strings.Cut(field, ":")
	d := digest{strings.ReplaceAll(strings.ToLower(strings.TrimSpace(label)), "-", ""), strings.Trim(text, " =")}
	h := d.newHash()
	if h == nil {
		return d
	}
	var sum []byte
	var err error
	switch base32Text := base32.StdEncoding.WithPadding(base32.NoPadding); len(d.sum) {
	case hex.EncodedLen(h.Size()):
		sum, err = hex.DecodeString(d.sum)
	case base32Text.EncodedLen(h.Size()):
		sum, err = base32Text.DecodeString(strings.ToUpper(d.sum))
	default:
		sum, err = base64.RawStdEncoding.DecodeString(d.sum)
	}
	if err == nil && len(sum) == h.Size() {
		d.sum = string(sum)
	}
	return d
}

// newHash is nil for an algorithm that is not known.
func (d digest) newHash() hash.Hash {
	switch d.algorithm {
	case "md5":
		return md5.New()
	case "sha1":
		return sha1.New()
	case "sha256":
		return sha256.New()
	case "sha512":
		return sha512.New()
	default:
		return nil
	}
}

func (d digest) known() bool { return d.sum != "" }
func (d digest) name() name  { return name{payloadDigest, d.algorithm + ":" + d.sum} }

// comparesTo reports whether the two show if their payloads are the same.
func (d digest) comparesTo(other digest) bool {
	return d.known() && other.known() && d.algorithm == other.algorithm
}

// isOf reads a payload to see whether it has the digest.
func (d digest) isOf(payload io.Reader) bool {
	h := d.newHash()
	if h == nil {
		return false
	}
	_, err := io.Copy(h, payload)
	return err == nil && string(h.Sum(nil)) == d.sum
}
