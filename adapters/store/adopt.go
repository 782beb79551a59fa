package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// beginClaims has no effect in a folder that keeps claims. Otherwise it first claims the
// files that are in dir, so that their names are taken in any letter case too.
func beginClaims(ctx context.Context, claims Claims, dir string) error {
	if begun, err := claims.Begun(); begun || err != nil {
		return err
	}
	const claimsPerSave = 8192
	count := 0
	err := eachFile(ctx, dir, ".", func(name string) error {
		if err := claims.Add(Claim{Name: name}); err != nil {
			return err
		}
		if count++; count%claimsPerSave != 0 {
			return nil
		}
		return claims.Save()
	})
	if err != nil {
		return err
	}
	return claims.Begin()
}

// eachFile follows no link. Unlike [fs.WalkDir] it never holds a whole folder, which may have millions.
func eachFile(ctx context.Context, dir, folder string, visit func(name string) error) error {
	listing, err := os.Open(filepath.Join(dir, filepath.FromSlash(folder)))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	defer listing.Close()
	for ctx.Err() == nil {
		entries, err := listing.ReadDir(1024)
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i := 0; i < len(entries) && err == nil; i++ {
			if name := path.Join(folder, entries[i].Name()); entries[i].IsDir() {
				err = eachFile(ctx, dir, name, visit)
			} else {
				err = visit(name)
			}
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
