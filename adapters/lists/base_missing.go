package lists

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

var errSumsWithoutBase = errors.New("it is a file of checksums and paths: give --base-url, the URL of the folder that holds the files")

// isSumsOfPaths reports whether a sample is a file of sums that names no URL.
func isSumsOfPaths(sample []line) bool {
	return isSums(sample) && !slices.ContainsFunc(sample, func(l line) bool { return bytes.Contains(l.text, []byte("://")) })
}

// missingBase returns an error if the column of URLs holds paths that nothing resolves.
// They would be asked of hosts such as data.zip.
func (s *source) missingBase(c column) error {
	checked := slices.ContainsFunc(s.Needed, func(n Needed) bool { return n.Checksum })
	namedSo := namesPaths(c.name) || checked && mayNamePaths(c.name)
	if s.base != nil || s.isPlainList() || c.whole || !namedSo {
		return nil
	}
	return listFault{fmt.Errorf("its column %.40q holds paths, not URLs: give --base-url, or begin them with https:// if they name hosts", c.name)}
}
