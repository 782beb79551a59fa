package store

import (
	"context"
	"encoding/base32"
	"path"
	"strings"
)

// namedSamples are tar shards in a folder that takes keys from its lists.
type namedSamples struct {
	*shards
	namer *namer
}

func newNamedSamples(s *shards) *namedSamples {
	n := &namedSamples{shards: s}
	n.namer = newNamer(n, s.config)
	return n
}

func (n *namedSamples) Put(ctx context.Context, items ...Item) (err error) {
	if err := n.config.Claims.Begin(); err != nil {
		return err
	}
	for _, item := range items {
		if item.key, err = n.namer.assign(item); err != nil {
			return err
		}
		if err := n.put(ctx, item); err != nil {
			return err
		}
	}
	// The claims need only be as early as the checkpoint, before which no sample counts.
	return n.config.Claims.Save()
}

// adapt leaves no dot in the last element, where a reader would end the key. The name
// cat.jpg thus gives the sample cat, and 2301.07 gives 2301_07.
func (n *namedSamples) adapt(name string) (string, error) {
	folder, last := path.Split(name)
	if stem, extension := splitCompound(last); stem != "" && isTelling(extension) {
		last = stem
	}
	key := folder + strings.ReplaceAll(last, ".", "_")
	switch first, _, _ := strings.Cut(key, "/"); {
	case len(last)+len(".body")+maxExtensionBytes > maxElementBytes:
		return "", errTooLong
	case len(first) >= 4 && strings.HasPrefix(first, "__") && strings.HasSuffix(first, "__"):
		return "", refusal("readers skip such names")
	}
	return key, n.notUsual(key)
}

// notUsual fails for the usual key of a row, which a run before the claims may have used.
func (n *namedSamples) notUsual(key string) error {
	const idBytes = 10 // as in [results.RowID.Short]
	start, err := base32.StdEncoding.DecodeString(strings.ToUpper(key))
	if err != nil || len(start) != idBytes {
		return nil
	}
	known, err := n.config.Claims.HasRow(start)
	if known {
		return errTaken
	}
	return err
}

func (*namedSamples) usual(item Item, mark string) string { return item.rowID().Short() + mark }

// Nothing but samples is in a shard, and those that were not committed have been cut off.
func (*namedSamples) vacant(string) error { return nil }
func (*namedSamples) vacate(string) error { return nil }

func (n *namedSamples) Close() error {
	n.namer.sumUp()
	return n.shards.Close()
}
