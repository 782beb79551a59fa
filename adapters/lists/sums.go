package lists

import (
	"errors"
	"strings"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
)

// The columns of a file of sums.
const (
	sumsChecksum = "checksum"
	sumsPath     = "path"
)

// sumsReader reads a file such as SHA256SUMS.
type sumsReader struct {
	lines *lineReader
	// keepPath puts the path in meta too.
	keepPath bool
	// inArmor is set within the lines that a PGP signature adds around the text.
	inArmor bool
	meta    metajson.Object
}

// isSums reports whether at least half of a sample's rows are a checksum and a path.
func isSums(sample []line) bool {
	var sums, others int
	for reader := (sumsReader{lines: replay(sample)}); ; {
		row, err := reader.Next()
		switch {
		case err != nil: // the sample has ended
			return sums > 0 && sums >= others
		case row.Problem == "":
			sums++
		default:
			others++
		}
	}
}

func (s *source) asSums() guess {
	const pathIndex = 1
	columns := []column{{name: sumsChecksum}, {name: sumsPath}}
	return guess{sure: true, read: func(lines *lineReader) (Reader, error) {
		if s.URLColumn != "" && matchColumn(columns, s.URLColumn) != pathIndex {
			return nil, errors.New(`it is a file of checksums, whose paths are in the column "path": leave out --url-column`)
		}
		needs, err := s.findNeeds(columns)
		if err != nil {
			return nil, err
		}
		return s.resolving(needs.wrap(&sumsReader{lines: lines, keepPath: needs.has(pathIndex)}), sumsPath), nil
	}}
}

func (r *sumsReader) Next() (Row, error) {
	for {
		l, err := r.lines.next()
		if err != nil {
			return Row{}, err
		}
		if l.bad != nil {
			return *l.bad, nil
		}
		text := string(l.content())
		if digest, path, ok := parseSum(text); ok {
			r.inArmor = false
			return r.row(digest, path, l.number), nil
		}
		switch {
		case strings.HasPrefix(text, "-----BEGIN PGP "):
			r.inArmor = true
		case strings.HasPrefix(text, "-----END PGP "):
			r.inArmor = false
		case text != "" && !r.inArmor:
			return badRow([]byte(text), l.number, "the line is not a checksum and a path"), nil
		}
	}
}

func (r *sumsReader) row(digest, path string, line int) Row {
	r.meta.Key(sumsChecksum)
	r.meta.JSON = metajson.AppendString(r.meta.JSON, digest)
	if r.keepPath {
		r.meta.Key(sumsPath)
		r.meta.JSON = metajson.AppendString(r.meta.JSON, path)
	}
	return Row{URL: path, Meta: r.meta.Take(), Line: line}
}

// parseSum reads "HEX  path", "HEX *path", "HEX path" and "SHA256 (path) = HEX".
func parseSum(text string) (digest, path string, ok bool) {
	text, escaped := strings.CutPrefix(text, `\`)
	digest, path, _ = strings.Cut(text, " ")
	switch start, end := strings.Index(text, "("), strings.LastIndex(text, ")"); {
	case !isDigest(digest) && 0 < start && start < end && strings.Contains(text[end:], "="):
		digest, path = strings.TrimLeft(text[end+1:], " ="), text[start+1:end]
	case strings.HasPrefix(path, "*"), strings.HasPrefix(path, " ") && !strings.HasPrefix(path, "  "):
		path = path[1:]
	default:
		path = strings.TrimLeft(path, " ")
		if size, _, more := strings.Cut(path, " "); more && isNumber(size) {
			return "", "", false // a third column
		}
	}
	if escaped {
		path = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r").Replace(path)
	}
	// A separator after the digest is that of a padded table.
	return digest, path, isDigest(digest) && path != "" && !strings.ContainsAny(path[:1], ",;\t|")
}
