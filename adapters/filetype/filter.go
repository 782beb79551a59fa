package filetype

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/urlflow/urlflow/core"
)

// Filter accepts bodies of some types. It is safe for concurrent use.
type Filter struct {
	// types are canonical, and families are the beginnings of names, such as "image/".
	types, families []string
}

// NewFilter takes media types such as application/pdf, and families such as image/*.
func NewFilter(patterns []string) (*Filter, error) {
	f := &Filter{}
	for _, pattern := range patterns {
		name, _, _ := strings.Cut(strings.ToLower(pattern), ";")
		name = strings.TrimSpace(name)
		switch family, subtype, _ := strings.Cut(name, "/"); {
		case name == "*/*":
			f.families = append(f.families, "")
		case !isFamily(family) || !httpguts.ValidHeaderFieldName(subtype) || subtype != "*" && strings.Contains(subtype, "*"):
			return nil, fmt.Errorf("%q: must be a media type such as application/pdf, or a family such as image/*", pattern)
		case subtype == "*":
			f.families = append(f.families, family+"/")
		default:
			f.types = append(f.types, canonical(name))
		}
	}
	return f, nil
}

// isFamily catches a slip of the pen, which would otherwise reject a whole list.
func isFamily(family string) bool {
	return isMedia(family) || strings.HasPrefix(family, "x-") ||
		slices.Contains([]string{"application", "text", "model", "message", "multipart", "haptics", "chemical", "binary"}, family)
}

// Check takes what [Identify] does. Its error wraps [core.ErrRejected], and says what was found.
func (f *Filter) Check(start []byte, contentType string) error {
	t := Identify(start, contentType)
	own, wrappers := t.names()
	if slices.ContainsFunc(own, f.hasType) || slices.ContainsFunc(wrappers, f.hasType) || slices.ContainsFunc(own, f.hasFamilyOf) {
		return nil
	}
	found := own[0]
	switch {
	case len(start) == 0:
		found = "empty"
	case found == binary:
		found = "binary data of no known type"
	case found == svg && slices.Contains(f.families, "image/"):
		found += ", which image/* leaves out"
	}
	if label := essence(contentType); label != "" && canonical(label) != own[0] {
		return fmt.Errorf("%w: it is %s, labelled %.100q", core.ErrRejected, found, label)
	}
	return fmt.Errorf("%w: it is %s", core.ErrRejected, found)
}

func (f *Filter) hasType(name string) bool { return slices.Contains(f.types, name) }

func (f *Filter) hasFamilyOf(name string) bool {
	return slices.ContainsFunc(f.families, func(family string) bool {
		// An SVG is a document that may hold scripts, and no decoder of pictures reads it.
		return family == "" || strings.HasPrefix(name, family) && !strings.HasPrefix(name, "image/svg")
	})
}
