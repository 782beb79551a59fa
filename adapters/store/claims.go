package store

import (
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/urlflow/urlflow/adapters/results"
)

// Claim reserves a name in a store.
type Claim struct {
	// Name has slashes between its elements.
	Name string
	// Row is zero for a file that was there before any name was claimed.
	Row results.RowID
}

// Claims are the names that are taken, once a folder has been run with a column of
// names. A claim is on the disk before its body is, so a row always finds what a killed
// run wrote for it. Reads see the changes that are not yet saved.
type Claims interface {
	// Begun reports whether the folder keeps claims, which it does from Begin on.
	Begun() (bool, error)
	Begin() error
	// First returns the first claim whose [Claim.Key] begins with the prefix.
	First(prefix string) (c Claim, found bool, err error)
	// Of returns the row's claim.
	Of(row results.RowID) (c Claim, found bool, err error)
	// HasRow reports whether the folder has a row whose id begins so, with a claim or not.
	HasRow(start []byte) (bool, error)
	Add(Claim) error
	Remove(Claim) error
	// Save returns once the changes are on the disk.
	Save() error
}

// Key is equal for names that some file system takes for one. It is stored, so it must
// never change. The key of a folder begins the keys of all that is in it.
func (c Claim) Key() string { return keyOf(c.Name) }

func keyOf(name string) string {
	var key strings.Builder
	for element := range strings.SplitSeq(norm.NFD.String(cases.Fold().String(norm.NFD.String(name))), "/") {
		key.WriteString(strings.TrimRight(element, ". ")) // as Windows does
		key.WriteByte(0)
	}
	return key.String()
}
