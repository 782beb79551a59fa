package settings

import (
	"errors"

	"github.com/urlflow/urlflow/adapters/store"
)

// Naming says what bodies are called.
func (s Settings) Naming() store.Naming {
	return store.Naming{NameColumn: s.NameColumn, CaptionColumn: s.CaptionColumn, Extension: s.BodyExtension}
}

func (s Settings) checkBodies() error {
	if s.Chosen("store") && s.Store != store.Tar && (s.CaptionColumn != "" || s.BodyExtension != "") {
		return errors.New("--caption-column and --body-extension need --store tar")
	}
	return nil
}
