package lists

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
)

// Needed is a column that a flag names. Each row's meta has its cell, if any, where
// [metajson.Cell] finds it by Column.
type Needed struct {
	// Column is a name, or a number counted from 1.
	Flag, Column string
	// Checksum says that bytes in the column are a digest, and not text.
	Checksum bool
}

// lackIn is the error for a list with only these columns.
func (n Needed) lackIn(columns []column) error {
	has := "its columns are " + listColumns(columns, everyIndex(columns))
	if len(columns) == 0 {
		has = "it is a plain list, without columns (if it is a table, give it a header, or give its --format)"
	}
	return fmt.Errorf("it has no column %q for %s: %s", n.Column, n.Flag, has)
}

// need is a needed column as one list has it.
type need struct {
	Needed
	index int
	// key is the column's own in meta. If numbered is set, Column is not that but a number.
	key      string
	numbered bool
}

type needs []need

// findNeeds looks for the needed columns among those of a list. It returns those
// that it finds, and an error for the first that it does not.
func (s *source) findNeeds(columns []column) (found needs, lack error) {
	keyed := slices.Clone(columns)
	for i := range keyed {
		if keyed[i].name == "" {
			keyed[i].name = unnamed(i)
		}
	}
	for _, needed := range s.Needed {
		if i := matchColumn(keyed, needed.Column); i >= 0 {
			found = append(found, need{needed, i, keyed[i].name, folded(keyed[i].name) != folded(needed.Column)})
		} else if lack == nil {
			lack = needed.lackIn(columns)
		}
	}
	return found, lack
}

// isFlagged reports whether a flag gives this as the name of a column.
func (o Options) isFlagged(name string) bool {
	is := func(column string) bool {
		return column != "" && columnNumber(column) == 0 && strings.EqualFold(name, strings.TrimSpace(column))
	}
	return is(o.URLColumn) || slices.ContainsFunc(o.Needed, func(n Needed) bool { return is(n.Column) })
}

// numbersColumns reports whether a flag gives the number of a column.
func (o Options) numbersColumns() bool {
	return columnNumber(o.URLColumn) > 0 || slices.ContainsFunc(o.Needed, func(n Needed) bool { return columnNumber(n.Column) > 0 })
}

func (n needs) has(index int) bool {
	return slices.ContainsFunc(n, func(need need) bool { return need.index == index })
}

// wrap returns r with each numbered column repeated in meta under its number.
func (n needs) wrap(r Reader) Reader {
	var numbered needs
	for _, wanted := range n {
		if wanted.numbered && !slices.ContainsFunc(numbered, func(other need) bool { return other.Column == wanted.Column }) {
			numbered = append(numbered, wanted)
		}
	}
	if len(numbered) == 0 {
		return r
	}
	return numberer{r, numbered}
}

// numberer makes a column known by its number to those who see only a row's meta.
type numberer struct {
	Reader
	numbered needs
}

func (r numberer) Next() (Row, error) {
	row, err := r.Reader.Next()
	if err != nil || row.Problem != "" {
		return row, err
	}
	meta := metajson.Object{JSON: []byte(strings.TrimSuffix(row.Meta, "}"))}
	for _, need := range r.numbered {
		if text, found := metajson.Cell(row.Meta, need.key); found {
			meta.Key(need.Column)
			meta.JSON = metajson.AppendString(meta.JSON, text)
		}
	}
	row.Meta = meta.Take()
	return row, nil
}
