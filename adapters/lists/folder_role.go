package lists

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// role is what the name of a file in a folder says of it.
type role int

const (
	noList      role = iota
	perhapsList      // its rows decide
	surelyList       // if it cannot be read, the folder is refused
	packedList       // in a compression that is not read
)

// partName matches how Spark, Hadoop, Hive and Hugging Face number their parts.
var partName = regexp.MustCompile(`^part-([mr]-)?\d|\d-of-\d|^\d{6}_\d+$`)

func roleOf(name string) role {
	bare := unpackedName(name)
	extension := filepath.Ext(bare)
	switch {
	case isOtherPacking(extension) && roleOf(strings.TrimSuffix(bare, extension)) != noList:
		return packedList
	case partName.MatchString(bare) && (extension == "" || isNamedList(name)):
		return surelyList
	case !isNamedList(name):
		return noList
	case extension != ".json" && formatByName(name) != formatText:
		return surelyList
	case describesFolder(strings.TrimSuffix(bare, extension)):
		return noList
	}
	return perhapsList
}

func isOtherPacking(extension string) bool {
	return slices.Contains([]string{".bz2", ".xz", ".lzma", ".snappy", ".sz", ".lz4", ".lzo", ".deflate", ".br"}, extension)
}

func isNamedList(name string) bool {
	return formatByName(name) != "" || isNamedParquet(name)
}

// describesFolder knows the documents that come with a dataset. They may be full of URLs.
func describesFolder(stem string) bool {
	return slices.Contains([]string{
		"readme", "license", "licence", "copying", "notice", "authors", "citation", "changelog",
		"dataset_info", "dataset_infos", "datapackage", "croissant", "requirements",
	}, stem)
}

// doubtAbout returns why a file is not plainly a list, or nothing if it is one, sound or
// not, or is empty.
func doubtAbout(path string, options Options) string {
	// A list that lacks a column is to be refused, not passed over.
	probe := source{Options: options, isPart: true}
	probe.Needed = nil
	rows, err := firstRows(fileInput(path, probe), sampleRows)
	if errors.As(err, new(listFault)) || errors.As(err, new(*fs.PathError)) {
		return ""
	}
	if cause, ok := errors.AsType[*Error](err); ok {
		return cause.cause().Error()
	}
	if len(rows) == 1 && rows[0].Meta != "" && formatByName(path) == formatJSONL {
		// A lone object describes something, unless its key says that it is a row.
		probe.URLColumn = cmp.Or(probe.URLColumn, "url")
		if _, err := firstRows(fileInput(path, probe), 1); err != nil {
			return "it is one JSON object"
		}
	}
	plain := 0
	for _, row := range rows {
		plain += count(isPlainRow(row, options.BaseURL != ""))
	}
	if 2*plain < len(rows) {
		return "most of its lines are not URLs or names of files"
	}
	return ""
}

// isPlainRow tells a row from a line of prose, which a base URL turns into a URL too.
func isPlainRow(row Row, resolved bool) bool {
	withoutQuery, _, _ := strings.Cut(row.URL, "?")
	return row.Problem == "" && isOneURL(row.URL) && (!resolved || row.Meta != "" || hasExtension(withoutQuery))
}
