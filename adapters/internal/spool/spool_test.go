package spool

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"
)

func TestABodyIsWhatWasWrittenAfterTheLastRewind(t *testing.T) {
	for _, size := range []int{0, 10, bodyMemory, 3 * bodyMemory} {
		dir, want := t.TempDir(), bytes.Repeat([]byte("x"), size)
		spool := OnDisk(dir, nil)
		body := spool.New(t.Context(), Terms{})
		_, _ = body.Write(make([]byte, 2*bodyMemory))
		if err := body.Rewind(); err != nil {
			t.Fatal(err)
		}
		_, _ = body.Write(want[:size/3])
		_, _ = body.Write(want[size/3:])
		if err := body.Finish(); err != nil || spool.memory.Load() > bodyMemory {
			t.Fatalf("size %d: error %v, %d bytes in memory", size, err, spool.memory.Load())
		}

		var read bytes.Buffer
		if err := body.CopyTo(t.Context(), &read); err != nil {
			t.Fatal(err)
		}
		target := filepath.Join(t.TempDir(), "body")
		if err := body.MoveTo(target); err != nil {
			t.Fatal(err)
		}
		body.Release()
		moved, _ := os.ReadFile(target)
		if !bytes.Equal(read.Bytes(), want) || !bytes.Equal(moved, want) || body.SHA256() != sha256.Sum256(want) {
			t.Errorf("size %d: wrong contents or digest", size)
		}
		if left, _ := os.ReadDir(dir); len(left) != 0 || spool.memory.Load() != 0 {
			t.Errorf("size %d: %d files and %d bytes are left", size, len(left), spool.memory.Load())
		}
	}
}

func TestSmallBodiesGoToTheDiskWhenMemoryIsUsedUp(t *testing.T) {
	spool, part := OnDisk(t.TempDir(), nil), make([]byte, bodyMemory)
	for range totalMemory/bodyMemory + 2 {
		body := spool.New(t.Context(), Terms{})
		_, _ = body.Write(part)
		if err := body.Finish(); err != nil {
			t.Fatal(err)
		}
	}
	if files, _ := os.ReadDir(spool.dir); len(files) != 2 || spool.memory.Load() != totalMemory {
		t.Errorf("%d files, %d bytes in memory", len(files), spool.memory.Load())
	}
}

func TestADiskErrorOutlivesARewind(t *testing.T) {
	body := OnDisk(filepath.Join(t.TempDir(), "missing"), nil).New(t.Context(), Terms{})
	if _, err := body.Write(make([]byte, 2*bodyMemory)); err == nil || body.Rewind() == nil || body.Finish() == nil {
		t.Error("the failed write was forgotten")
	}
}
