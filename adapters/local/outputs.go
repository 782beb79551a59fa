package local

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/internal/durable"
)

// openOutputs cuts off whatever the output files gained after the last commit.
func (f *folder) openOutputs(run Config) (err error) {
	if err := run.Naming.Check(f.ledger.Store); err != nil {
		return fmt.Errorf("%w: %s has --store %s, and %w", ErrOtherSettings, f.layout, f.ledger.Store, err)
	}
	if err := errors.Join(f.recoverRetry(f.ledger), f.checkSealedShards()); err != nil {
		return err
	}
	if err := commit.CheckResults(f.results(), f.ledger.Results, f.ledger.Running); err != nil {
		return err
	}
	claims := pebblestate.NewClaims(f.DB)
	f.closers = append(f.closers, claims.Close)
	config := store.Config{
		Kind: f.ledger.Store, Dir: string(f.layout), Sync: f.sync, ShardSize: run.ShardSize, Recovering: f.ledger.Running,
		Naming: run.Naming, Claims: claims, Normalize: run.Normalize, Logger: run.Logger,
	}
	if f.Bodies, err = store.Open(config, f.ledger.Bodies); err != nil {
		return err
	}
	f.closers = append(f.closers, f.Bodies.Close)
	if f.Journal, err = commit.OpenJournal(f.results(), f.ledger.Results, f.sync); err != nil {
		return err
	}
	f.closers = append(f.closers, func() error {
		if f.Journal == nil {
			return nil // retrying failed as it replaced the file
		}
		return f.Journal.Close()
	})
	return nil
}

func (f *folder) checkSealedShards() error {
	return f.DB.EachSealedShard(func(path string, length int64) error {
		return durable.CheckLength(filepath.Join(string(f.layout), path), length)
	})
}
