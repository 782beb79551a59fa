package pebblestate

import (
	"errors"
	"math"
)

// QueuedMetas returns the meta of the first entries in the hosts' queues, at most limit.
func (db *DB) QueuedMetas(limit int) (metas []string, err error) {
	iter, err := db.pebble.NewIter(prefixBounds(queuePrefix))
	if err != nil {
		return nil, err
	}
	for iter.First(); iter.Valid() && len(metas) < limit; iter.Next() {
		entry, err := decodeEntry(iter.Key(), iter.Value(), math.MaxInt)
		if err != nil {
			return nil, errors.Join(err, iter.Close())
		}
		metas = append(metas, entry.Meta)
	}
	return metas, iter.Close()
}
