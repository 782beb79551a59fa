// Package spool holds bodies between their download and their commit.
package spool

import (
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
)

const (
	// bodyMemory is how much of one body a disk spool keeps in memory.
	bodyMemory = 256 << 10
	// totalMemory is how much it keeps of all bodies together.
	totalMemory = 32 << 20
	// syncBytes is how often a large body is synced as it grows, so that neither a
	// commit nor an interrupt has to wait for gigabytes to reach the disk.
	syncBytes   = 16 << 20
	maxHeldFile = 16 << 20
)

// Spool makes bodies. It is safe for concurrent use.
type Spool struct {
	discard bool
	// Without a budget or a dir, bodies stay in memory whatever their size.
	budget          *budget
	dir             string
	memory          atomic.Int64
	files           atomic.Uint64
	digests, bodies sync.Pool
	// parts is nil if no body outlasts its download.
	parts     *Parts
	transfers transfers
}

// Discarding returns a spool whose bodies keep only their size and digest. parts may be nil.
func Discarding(parts *Parts) *Spool { return &Spool{discard: true, parts: parts} }

// InMemory returns a spool that never touches the disk. Its bodies take at most total
// bytes together, finished or not, and a write waits until there is room.
func InMemory(total int64) *Spool { return &Spool{budget: &budget{total: total}} }

// OnDisk returns a spool that keeps small bodies in bounded memory, and the
// rest as files in dir, which it must have to itself. Those that can be resumed go
// among the parts, unless that is nil.
func OnDisk(dir string, parts *Parts) *Spool { return &Spool{dir: dir, parts: parts} }

// CrowdedBy reports whether a body is waiting for memory while finished ones of this
// size have half of it.
func (s *Spool) CrowdedBy(finished int64) bool {
	return s.budget != nil && finished >= s.budget.total/2 && s.budget.hasWaiters()
}

// reserve reports whether a body of the given size may keep more bytes in memory,
// and not on the disk.
func (s *Spool) reserve(size, more int64) bool {
	if total := s.memory.Add(more); s.dir != "" && (size+more > bodyMemory || total > totalMemory) {
		s.memory.Add(-more)
		return false
	}
	return true
}

func (s *Spool) newPath() string {
	return filepath.Join(s.dir, "body-"+strconv.FormatUint(s.files.Add(1), 10))
}
