package pebblestate

import (
	"cmp"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
)

func claimKey(key string) []byte   { return append([]byte{claimPrefix}, key...) }
func claimerKey(row []byte) []byte { return append([]byte{claimerPrefix}, row...) }

// Claims keeps a store's names. It belongs to the committer, and writes apart from the
// commits, since a claim comes before its body and a commit after.
type Claims struct {
	db *DB
	// unsaved and names are made when they are needed, and last until a save.
	unsaved *pebble.Batch
	names   *pebble.Iterator
}

var _ store.Claims = (*Claims)(nil)

// NewClaims returns claims that are closed before the database.
func NewClaims(db *DB) *Claims { return &Claims{db: db} }

func (c *Claims) view() *pebble.Batch {
	if c.unsaved == nil {
		c.unsaved = c.db.pebble.NewIndexedBatch()
	}
	return c.unsaved
}

func (c *Claims) get(key []byte) (value string, found bool, err error) {
	data, closer, err := c.view().Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return "", false, nil
	}
	if err != nil {
		return "", false, err
	}
	value = string(data)
	return value, true, closer.Close()
}

// Begun implements [store.Claims].
func (c *Claims) Begun() (bool, error) {
	_, found, err := c.get(claimerKey(nil))
	return found, err
}

// Begin implements [store.Claims].
func (c *Claims) Begin() error {
	if begun, err := c.Begun(); begun || err != nil {
		return err
	}
	return c.view().Set(claimerKey(nil), nil, nil)
}

// First implements [store.Claims].
func (c *Claims) First(prefix string) (claim store.Claim, found bool, err error) {
	bounds := startingWith(claimKey(prefix))
	if c.names != nil {
		c.names.SetOptions(bounds) // which also shows it the new writes
	} else if c.names, err = c.view().NewIter(bounds); err != nil {
		return claim, false, err
	}
	if !c.names.First() {
		return claim, false, c.names.Error()
	}
	value := c.names.Value()
	if len(value) <= len(claim.Row) {
		return claim, false, errCorrupt
	}
	return store.Claim{Row: results.RowID(value), Name: string(value[len(claim.Row):])}, true, nil
}

// Of implements [store.Claims].
func (c *Claims) Of(row results.RowID) (store.Claim, bool, error) {
	name, found, err := c.get(claimerKey(row[:]))
	return store.Claim{Name: name, Row: row}, found, err
}

// HasRow implements [store.Claims].
func (c *Claims) HasRow(start []byte) (found bool, err error) {
	err = c.db.each(startingWith(append([]byte{seenPrefix}, start...)), func(_, _ []byte) error {
		found = true
		return nil
	})
	return found, err
}

// Add implements [store.Claims].
func (c *Claims) Add(claim store.Claim) error {
	err := c.view().Set(claimKey(claim.Key()), append(claim.Row[:], claim.Name...), nil)
	if err != nil || claim.Row == (results.RowID{}) {
		return err
	}
	return c.view().Set(claimerKey(claim.Row[:]), []byte(claim.Name), nil)
}

// Remove implements [store.Claims].
func (c *Claims) Remove(claim store.Claim) error {
	return cmp.Or(c.view().Delete(claimKey(claim.Key()), nil), c.view().Delete(claimerKey(claim.Row[:]), nil))
}

// Save implements [store.Claims].
func (c *Claims) Save() error {
	err := cmp.Or(c.closeNames(), c.db.Err())
	if err == nil && !c.view().Empty() {
		err = c.unsaved.Commit(pebble.Sync)
	}
	return cmp.Or(c.db.Err(), err, c.Close())
}

// Close drops what was not saved. The claims may still be used, and closed again.
func (c *Claims) Close() error {
	err := c.closeNames()
	if c.unsaved != nil {
		err, c.unsaved = errors.Join(err, c.unsaved.Close()), nil
	}
	return err
}

func (c *Claims) closeNames() (err error) {
	if c.names != nil {
		err, c.names = c.names.Close(), nil
	}
	return err
}

// startingWith takes a prefix whose first byte is not the highest.
func startingWith(prefix []byte) *pebble.IterOptions {
	last := len(prefix) - 1
	for prefix[last] == 0xff {
		last--
	}
	return &pebble.IterOptions{LowerBound: prefix, UpperBound: append(prefix[:last:last], prefix[last]+1)}
}
