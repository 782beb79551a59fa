package settings

import (
	"errors"
	"fmt"

	"github.com/urlflow/urlflow/adapters/filetype"
	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/adapters/store"
)

// Naming says what bodies are called.
func (s Settings) Naming() store.Naming {
	return store.Naming{NameColumn: s.NameColumn, CaptionColumn: s.CaptionColumn, Extension: s.BodyExtension}
}

// TypeCheck judges a body by Accept. It is nil if any body will do.
func (s Settings) TypeCheck() (func(start []byte, contentType string) error, error) {
	if len(s.Accept) == 0 {
		return nil, nil
	}
	filter, err := filetype.NewFilter(s.Accept)
	if err != nil {
		return nil, fmt.Errorf("--accept %w", err)
	}
	return filter.Check, nil
}

func (s Settings) checkBodies() error {
	if _, err := s.TypeCheck(); err != nil {
		return err
	}
	if s.HeadersOnly && (len(s.Accept) > 0 || s.ChecksumColumn != "") {
		return errors.New("--headers-only reads no body, so --accept and --checksum-column cannot check one")
	}
	kind := s.Store
	if !s.Chosen("store") && s.Naming() != (store.Naming{}) && local.Exists(s.Out) {
		kind = store.Tar // it allows all; the folder's own store is checked when that is opened
	}
	return s.Naming().Check(kind)
}
