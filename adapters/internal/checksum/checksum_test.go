package checksum

import (
	"encoding/hex"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	digits := func(n int) string { return strings.Repeat("a1", n/2) }
	for cell, want := range map[string]string{
		digits(64): SHA256, digits(40): SHA1, digits(32): MD5,
		"sha256:" + digits(64): SHA256, "sha1:" + digits(40): SHA1, "md5:" + digits(32): MD5,
		" SHA-256: " + strings.ToUpper(digits(64)) + "\t": SHA256, "md5=" + digits(32): MD5,
	} {
		if sum, err := Parse(cell); err != nil || sum.Algorithm != want || !strings.Contains(strings.ToLower(cell), hex.EncodeToString(sum.Digest)) {
			t.Errorf("%q: got %v, %v", cell, sum, err)
		}
	}
	for _, cell := range []string{"n/a", digits(62), digits(32) + "0", "md5:" + digits(64), "sha512:" + digits(128), "sha3-256:" + digits(64), "sha256:", ":" + digits(32), "1.2345E+31"} {
		if sum, err := Parse(cell); err == nil || !strings.Contains(err.Error(), cell[:3]) {
			t.Errorf("%q: got %v, %v", cell, sum, err)
		}
	}
	if sum, err := Parse(" "); err != nil || sum.Check([]byte("any")) != nil {
		t.Errorf("an empty cell: got %v, %v", sum, err)
	}
}
