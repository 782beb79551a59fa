package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/urlflow/urlflow/internal/durable"
)

// shardFormat is the contents of a kind of shard.
type shardFormat interface {
	extension() string
	// begin writes what comes before a shard's first item.
	begin(shard *durable.Log, name string) error
	// prepare reports whether anything of an item is kept, and the most that this takes
	// beyond a usual item with its body.
	prepare(item Item) (extra int64, kept bool)
	// write appends the item that was last prepared, and sets its line's Offset if that has a Path.
	write(ctx context.Context, shard *durable.Log, item Item) error
	// trailer ends a shard. It lies past the committed length of the open one.
	trailer() []byte
}

// shards appends items to numbered files, and begins another when one is full.
type shards struct {
	config Config
	format shardFormat
	number int
	// open is nil until shard number has an item.
	open   *durable.Log
	sealed []SealedShard
	dirty  bool
}

func openShards(config Config, format shardFormat, at Checkpoint) (*shards, error) {
	s := &shards{config: config, format: format, number: at.Shard}
	if err := s.dropUncommitted(at); err != nil || at.Length == 0 {
		return s, err
	}
	var err error
	s.open, err = durable.OpenLog(s.path(s.number), at.Length, config.Sync)
	return s, err
}

func (s *shards) dir() string { return filepath.Join(s.config.Dir, s.config.Kind) }

func (s *shards) name(number int) string { return fmt.Sprintf("%06d%s", number, s.format.extension()) }

func (s *shards) path(number int) string { return filepath.Join(s.dir(), s.name(number)) }

// dropUncommitted removes the shards that a run began after its last commit.
func (s *shards) dropUncommitted(at Checkpoint) error {
	entries, err := os.ReadDir(s.dir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		number, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), s.format.extension()))
		if err != nil || entry.Name() != s.name(number) || number < at.Shard {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		committed := number == at.Shard && at.Length > 0
		switch {
		case committed && (s.config.Recovering || info.Size() <= at.Length+int64(len(s.format.trailer()))):
		case !s.config.Recovering:
			return fmt.Errorf("%s is not as urlflow left it, and will not be overwritten: move it, or choose another --out", s.path(number))
		default:
			if err := errors.Join(os.Remove(s.path(number)), s.config.Sync(s.dir())); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *shards) Put(ctx context.Context, items ...Item) error {
	for _, item := range items {
		if err := s.put(ctx, item); err != nil {
			return err
		}
	}
	return nil
}

func (s *shards) put(ctx context.Context, item Item) error {
	extra, kept := s.format.prepare(item)
	if !kept {
		return nil
	}
	s.dirty = true
	// What a format adds to a body, bar a row's own columns and a long head.
	const overhead = 4 << 10
	needed := int64(len(item.Line.Meta)+len(item.Line.URL)) + overhead + extra
	if item.Body != nil {
		needed += item.Body.Size()
	}
	if s.open != nil && s.open.Len()+needed > s.config.ShardSize {
		length, err := s.finish()
		if err != nil {
			return err
		}
		s.sealed = append(s.sealed, SealedShard{path.Join(s.config.Kind, s.name(s.number)), length})
		s.number++
	}
	if s.open == nil {
		if err := s.begin(); err != nil {
			return err
		}
	}
	if item.Line.Outcome.Success() {
		item.Line.Path = path.Join(s.config.Kind, s.name(s.number))
	}
	return s.format.write(ctx, s.open, item)
}

func (s *shards) begin() (err error) {
	if err := errors.Join(os.MkdirAll(s.dir(), 0o777), s.config.Sync(s.config.Dir)); err != nil {
		return err
	}
	if s.open, err = durable.OpenLog(s.path(s.number), 0, s.config.Sync); err != nil {
		return err
	}
	return s.format.begin(s.open, s.name(s.number))
}

// finish ends and closes the open shard, and returns its length.
func (s *shards) finish() (int64, error) {
	shard := s.open
	s.open = nil
	_, err := shard.Write(s.format.trailer())
	if err == nil {
		err = shard.Sync()
	}
	return shard.Len(), errors.Join(err, shard.Close())
}

func (s *shards) Sync() (Checkpoint, error) {
	at := Checkpoint{Shard: s.number, Sealed: s.sealed}
	if s.open != nil {
		if err := s.open.Sync(); err != nil {
			return at, err
		}
		at.Length = s.open.Len()
	}
	s.sealed, s.dirty = nil, false
	return at, nil
}

func (s *shards) Close() error {
	switch {
	case s.open == nil:
		return nil
	case s.dirty:
		return s.open.Close()
	}
	_, err := s.finish()
	return err
}
