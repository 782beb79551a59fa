package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxExtensionBytes is the most that follows a sample's key, but for a ".body".
const maxExtensionBytes = 24

// Naming says what bodies are called. What is left empty is as usual.
type Naming struct {
	// NameColumn has a file's path or a sample's key, and CaptionColumn a sample's text.
	NameColumn, CaptionColumn string
	// Extension is that of every sample's body, with or without its dot.
	Extension string
}

// Check fails unless the naming makes sense, and does so for that kind of store.
func (n Naming) Check(kind string) error {
	isOdd := func(part string) bool { return part == "" || strings.ContainsFunc(part, isNotAlphanumeric) }
	switch extension := n.extension(); {
	case extension != "" && (len(extension) > maxExtensionBytes || slices.ContainsFunc(strings.Split(extension[1:], "."), isOdd)):
		return fmt.Errorf("--body-extension %q: must be a few letters and digits, such as jpg or nii.gz", n.Extension)
	case extension != "" && kind != Tar:
		return errors.New("--body-extension needs --store tar")
	case n.CaptionColumn != "" && kind != Tar:
		return errors.New("--caption-column needs --store tar")
	case n.NameColumn != "" && kind != Files && kind != Tar:
		return errors.New("--name-column needs --store files or tar")
	}
	return nil
}

// extension has its dot, and is in lower case, as readers make it.
func (n Naming) extension() string {
	if n.Extension == "" {
		return ""
	}
	return "." + strings.ToLower(strings.TrimPrefix(n.Extension, "."))
}
