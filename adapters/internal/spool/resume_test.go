package spool

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // a list's checksum
	"crypto/sha256"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/urlflow/urlflow/adapters/internal/checksum"
	"github.com/urlflow/urlflow/core"
)

func openSpool(t *testing.T, dir string) *Spool {
	t.Helper()
	parts, err := OpenParts(dir)
	if err != nil {
		t.Fatal(err)
	}
	return OnDisk(t.TempDir(), parts)
}

func write(t *testing.T, body *Body, data []byte) {
	t.Helper()
	for piece := range slices.Chunk(data, 100_000) {
		if _, err := body.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
}

func headOf(size int) core.Head {
	return core.Head{Size: int64(size), Version: core.Version{URL: "u", ETag: `"1"`}}
}

// A power loss may spoil any note, and any bytes that were not synced.
func TestAPartIsNeverWrongAfterAPowerLoss(t *testing.T) {
	content := make([]byte, syncBytes*3/2)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	sum := sha1.Sum(content) //nolint:gosec // see above
	terms, stop := Terms{URL: "u", Checksum: checksum.Sum{Algorithm: checksum.SHA1, Digest: sum[:]}}, len(content)-1000
	const synced = syncBytes + 100_000
	for name, c := range map[string]struct {
		spoil       func(path string) error
		least, most int
	}{
		"nothing":     {func(string) error { return nil }, stop * 7 / 8, stop},
		"a lost end":  {func(path string) error { return os.Truncate(path, synced) }, syncBytes, synced},
		"lost bytes":  {func(path string) error { return os.Truncate(path, 1000) }, 0, 0},
		"no bytes":    {os.Remove, 0, 0},
		"no note":     {func(path string) error { return os.Remove(path + noteSuffix) }, 0, 0},
		"a torn note": {func(path string) error { return os.Truncate(path+noteSuffix, 100) }, 0, 0},
		"zeros": {func(path string) error {
			return os.WriteFile(path, append(slices.Clone(content[:synced]), make([]byte, stop-synced)...), 0o600)
		}, syncBytes, synced},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			killed := openSpool(t, dir).New(t.Context(), terms)
			killed.Announce(headOf(len(content)))
			write(t, killed, content[:stop])
			_ = killed.file.Close()
			if err := c.spoil(killed.path); err != nil {
				t.Fatal(err)
			}

			body := openSpool(t, dir).New(t.Context(), terms)
			size, head := body.Resume()
			if int(size) < c.least || int(size) > c.most || size > 0 && head != headOf(len(content)) {
				t.Fatalf("resumed at %d, with %+v", size, head)
			}
			write(t, body, content[size:])
			var got bytes.Buffer
			if body.Finish() != nil || body.Verified() != nil || body.SHA256() != sha256.Sum256(content) ||
				body.CopyTo(t.Context(), &got) != nil || !bytes.Equal(got.Bytes(), content) {
				t.Error("the body is another")
			}
			body.Release()
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Errorf("%v are left", left)
			}
		})
	}
}

func TestWhichPartsAreResumed(t *testing.T) {
	const size = 2 * bodyMemory
	for name, c := range map[string]struct {
		prefix string
		head   core.Head
		later  Terms
		want   int64
	}{
		"the same terms":        {head: headOf(size + 1), later: Terms{URL: "u"}, want: size},
		"another URL":           {head: headOf(size + 1), later: Terms{URL: "v"}},
		"no version":            {head: core.Head{Size: size + 1}, later: Terms{URL: "u"}},
		"behind another's text": {prefix: "a wrapper's", head: headOf(2 * size), later: Terms{URL: "u"}},
		"a lower cap":           {head: headOf(size + 1), later: Terms{URL: "u", Limit: size - 1}},
		"another digest":        {head: headOf(size + 1), later: Terms{URL: "u", Checksum: checksum.Sum{Algorithm: checksum.MD5}}},
		"a type to judge":       {head: headOf(size + 1), later: Terms{URL: "u", Accept: func([]byte, string) error { return nil }}},
	} {
		spool := openSpool(t, t.TempDir())
		body := spool.New(t.Context(), Terms{URL: "u"})
		write(t, body, []byte(c.prefix))
		body.Announce(c.head)
		write(t, body, make([]byte, size))
		if err := body.Finish(); err != nil {
			t.Fatal(err)
		}
		body.Suspend()
		later := spool.New(t.Context(), c.later)
		if got, _ := later.Resume(); got != c.want || later.Size() != c.want {
			t.Errorf("%s: resumed at %d", name, got)
		}
		later.Release()
	}
}

func TestWaitingPartsAreBounded(t *testing.T) {
	dir := t.TempDir()
	parts := openSpool(t, dir).parts
	for i := range maxParts {
		parts.waiting[strconv.Itoa(i)] = "elsewhere"
	}
	n, path := note{URL: "one more"}, filepath.Join(dir, "part")
	if err := n.write(path, false); err != nil {
		t.Fatal(err)
	}
	parts.put(n, path)
	if left, _ := os.ReadDir(dir); len(left) > 0 || len(parts.waiting) != maxParts {
		t.Errorf("%d parts wait, and %v are left", len(parts.waiting), left)
	}
}
