// Package store keeps the bodies of an output folder.
package store

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/durable"
)

// The kinds of store. Each keeps its bodies in the folder of its name.
const (
	Files = "files"
	WARC  = "warc"
	Tar   = "tar"
	None  = "none"
)

// Names lists the kinds of store.
func Names() []string { return []string{Files, WARC, Tar, None} }

// Store is used by one goroutine. After an error it is only closed.
type Store interface {
	// Put stores each item, and sets Path and Offset in the line of a success. It is
	// given every result; for one without a body it removes whatever an earlier,
	// uncommitted Put of the same row left behind. It may give up once the
	// context has ended.
	Put(context.Context, ...Item) error
	// Sync returns once all that was put is on the disk. A store opened with
	// the checkpoint has exactly those bodies, and takes the later ones again.
	Sync() (Checkpoint, error)
	// Close may drop what was put after the last Sync.
	Close() error
}

// Item is a result on its way to the disk.
type Item struct {
	Line *results.Line
	// Body is nil unless the outcome is OK or, for a [WARC], that of the error answer in
	// Exchange. There a [Packer] has had it.
	Body *spool.Body
	// Exchange is nil if the fetcher gave none.
	Exchange *core.Exchange
	Redirect *core.Redirect
	// Earlier is set if the outcome is NotModified.
	Earlier *results.Earlier
	// Unread is set if the URL was only checked. No store keeps anything of that.
	Unread bool
	// ID, if set, names the body in place of its row's id, since the row may have other results.
	ID results.RowID

	// key, if set, is that of its sample.
	key string
}

func (i Item) rowID() results.RowID {
	if i.ID != (results.RowID{}) {
		return i.ID
	}
	return i.Line.RowID()
}

// Checkpoint is what the state remembers about a store.
type Checkpoint struct {
	// Shard is the number of the shard being filled, and Length its committed length.
	Shard  int   `json:"shard,omitempty"`
	Length int64 `json:"length,omitempty"`
	// Sealed lists the shards that were finished since the checkpoint before.
	Sealed []SealedShard `json:"-"`
}

// SealedShard is a shard that will not change again.
type SealedShard struct {
	// Path is relative to the output folder.
	Path   string
	Length int64
}

// Normalize returns the URL that is requested for one as given. If it is nil, a [WARC] names that one.
type Normalize func(url string) (string, error)

// Config says which store to open, and where.
type Config struct {
	Kind string
	// Dir is the output folder.
	Dir  string
	Sync durable.SyncFunc
	// ShardSize is passed only by a shard of one item.
	ShardSize int64
	// Recovering says that what lies past the checkpoint is from a run that was
	// cut off. Otherwise it is someone else's, and is not touched.
	Recovering bool
	// Naming has passed its check.
	Naming Naming
	// Claims are needed by the kinds that can take names from a list.
	Claims    Claims
	Normalize Normalize
	Logger    *slog.Logger
}

// Open opens a store as it was at the checkpoint.
func Open(config Config, at Checkpoint) (Store, error) {
	switch config.Kind {
	case Files:
		return openFiles(config)
	case WARC:
		return openShards(config, newWARC(config.Normalize), at)
	case Tar:
		return openTar(config, at)
	case None:
		return none{}, nil
	}
	return nil, fmt.Errorf("unknown store %q: use one of %s", config.Kind, strings.Join(Names(), ", "))
}

// named reports whether this run or an earlier one takes names from a list. Only then
// does a store pay for claims.
func (c Config) named() (bool, error) {
	if c.Naming.NameColumn != "" {
		return true, nil
	}
	return c.Claims.Begun()
}

func openFiles(config Config) (Store, error) {
	if named, err := config.named(); !named {
		return newFiles(config), err
	}
	return newNamedFiles(config), nil
}

func openTar(config Config, at Checkpoint) (Store, error) {
	named, err := config.named()
	if err != nil {
		return nil, err
	}
	s, err := openShards(config, newWebDataset(config), at)
	if err != nil || !named {
		return s, err
	}
	return newNamedSamples(s), nil
}

// none keeps no bodies.
type none struct{}

func (none) Put(context.Context, ...Item) error { return nil }
func (none) Sync() (Checkpoint, error)          { return Checkpoint{}, nil }
func (none) Close() error                       { return nil }
