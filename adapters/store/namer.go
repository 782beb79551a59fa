package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
	"github.com/urlflow/urlflow/adapters/results"
)

// maxWarnings is how many of a run's refused names are shown. The rest are counted.
const maxWarnings = 10

// namespace is what differs between the stores that take names from a list. An error
// that is a [refusal] is about the name, and any other is a fault of this machine.
type namespace interface {
	// adapt returns the store's form of a clean name.
	adapt(name string) (string, error)
	// usual returns the item's usual name, set apart by the mark if that is not empty.
	usual(item Item, mark string) string
	// vacant fails if something is in a name's way that may have no claim.
	vacant(name string) error
	// vacate removes what was stored under a name and never committed.
	vacate(name string) error
}

// namer gives each body a name that no other has: its row's if it can, and else the usual.
type namer struct {
	space  namespace
	claims Claims
	// column is empty in a run that only has to respect the names of earlier ones.
	column  string
	logger  *slog.Logger
	refused int64
}

func newNamer(space namespace, config Config) *namer {
	return &namer{space: space, claims: config.Claims, column: config.Naming.NameColumn, logger: config.Logger}
}

// assign claims a name for an item with a body. Either way it first undoes what a killed
// run did for the row, whose claim has kept its name from others until now.
func (n *namer) assign(item Item) (string, error) {
	earlier, found, err := n.claims.Of(item.rowID())
	if found {
		err = cmp.Or(n.space.vacate(earlier.Name), n.claims.Remove(earlier))
	}
	switch {
	case err != nil || item.Body == nil:
		return "", err
	case n.column == "":
		return n.claimUsual(item)
	}
	name, err := n.wanted(item)
	if err == nil {
		err = n.claim(name, item)
	}
	if why, refused := errors.AsType[refusal](err); refused {
		return n.fallBack(item, why)
	}
	return name, err
}

// reassign is for a name that was claimed, and then could not be used.
func (n *namer) reassign(item Item, name string, why refusal) (string, error) {
	if err := n.claims.Remove(Claim{name, item.rowID()}); err != nil {
		return "", err
	}
	return n.fallBack(item, why)
}

func (n *namer) wanted(item Item) (string, error) {
	cell, found := metajson.Cell(string(item.Line.Meta), n.column)
	if !found {
		return "", errNoColumn
	}
	name, err := cleanName(cell)
	if err != nil {
		return "", err
	}
	return n.space.adapt(name)
}

func (n *namer) fallBack(item Item, why refusal) (string, error) {
	name, err := n.claimUsual(item)
	if err != nil || n.column == "" {
		return name, err
	}
	if n.refused++; n.refused <= maxWarnings {
		cell, _ := metajson.Cell(string(item.Line.Meta), n.column)
		n.logger.Warn("a name from --name-column is not used", "name", fmt.Sprintf("%.200s", cell), "why", string(why), "instead", name)
	}
	return name, nil
}

// claimUsual ends with a mark that no list can have foreseen.
func (n *namer) claimUsual(item Item) (name string, err error) {
	for _, mark := range []string{"", "-2", "-" + strings.ToLower(rand.Text()[:16])} {
		name = n.space.usual(item, mark)
		if err = n.claim(name, item); !isRefusal(err) {
			return name, err
		}
	}
	return "", fmt.Errorf("%s cannot be used: %w", name, err)
}

func isRefusal(err error) bool {
	_, is := errors.AsType[refusal](err)
	return is
}

func (n *namer) claim(name string, item Item) error {
	if err := n.unclaimed(name); err != nil {
		return err
	}
	if err := n.space.vacant(name); err != nil {
		return err
	}
	return n.claims.Add(Claim{name, item.rowID()})
}

// unclaimed fails if there is a claim to the name, to anything in it, or to one of its folders.
func (n *namer) unclaimed(name string) error {
	for place := name; place != "."; place = path.Dir(place) {
		key := keyOf(place)
		switch other, found, err := n.firstInForce(key); {
		case err != nil:
			return err
		case found && (place == name || other.Key() == key):
			return refusal(fmt.Sprintf("%s by %s", errTaken, other.Name))
		case found:
			return nil // it is a folder already, and so is all above it
		}
	}
	return nil
}

// firstInForce drops the claims of files that were found, and have gone since.
func (n *namer) firstInForce(prefix string) (Claim, bool, error) {
	for {
		c, found, err := n.claims.First(prefix)
		if !found || c.Row != (results.RowID{}) || n.space.vacant(c.Name) != nil {
			return c, found, err
		}
		if err := n.claims.Remove(c); err != nil {
			return Claim{}, false, err
		}
	}
}

// sumUp tells of the warnings that were left out.
func (n *namer) sumUp() {
	if n.refused > maxWarnings {
		n.logger.Warn("more names from --name-column were not used than are shown", "all", n.refused)
	}
}
