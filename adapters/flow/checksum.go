package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/internal/flowrow"
)

// ChecksumColumn returns what the input needs beside the carried columns to have the
// column of that name, if any. It need not be carried, and so may be called sha256.
func ChecksumColumn(name string, carried []flowrow.Column) (more []flowrow.Column, err error) {
	if name != "" && indexOfName(InputSchema(carried...).Columns, name, columnName) < 0 {
		more = []flowrow.Column{{Name: name, Type: "string"}}
	}
	return more, CheckChecksumColumn(InputSchema(slices.Concat(carried, more)...), name)
}

// CheckChecksumColumn fails if bodies would pass unchecked, since the input lacks the column.
func CheckChecksumColumn(input flowrow.Schema, name string) error {
	if name != "" && checksumIndex(input, name) < 0 {
		return fmt.Errorf("--checksum-column (checksum_column) %q: must name a string column of the stream %s, other than host and url", name, InputStream)
	}
	return nil
}

func checksumIndex(input flowrow.Schema, name string) int {
	i := indexOfName(input.Columns, name, columnName)
	if i < 0 || input.Columns[i].WireType() != flowrow.String || i == input.Index("host") || i == input.Index("url") {
		return -1
	}
	return i
}

func columnName(c flowrow.Column) string { return c.Name }

// indexOfName takes another letter case only if no name is the very same.
func indexOfName[T any](items []T, name string, nameOf func(T) string) int {
	if i := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(nameOf(item), name) })
}
