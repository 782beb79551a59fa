package lists

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Folder is the lists in dir and below it, in order of name. It judges each as opening
// it would, one at a time. Folders for which isOutput is true are left alone. Its error
// is an [*Error].
func Folder(dir string, options Options, isOutput func(dir string) bool) (Input, error) {
	f := &folder{root: dir, options: options}
	w := walker{isOutput: isOutput, visit: f.add, passOver: f.passOver}
	if err := w.walk(dir, nil); err != nil {
		return Input{}, err
	}
	if f.lack != nil && !f.hasNeeded {
		return Input{}, f.lack
	}
	in := Input{Name: dir, Key: keyOf(dir), OnDisk: true, PassedOver: f.summary(), parts: f.parts}
	if len(f.parts) == 0 && !f.hasEmptyPart {
		cause := "the folder has no lists"
		if in.PassedOver != "" {
			cause += ": it has only " + in.PassedOver + " (if one of these is a list, give it by its name)"
		}
		return Input{}, &Error{dir, errors.New(cause)}
	}
	return in, nil
}

// folder gathers what a walk finds.
type folder struct {
	root    string
	options Options
	// parts has the lists that have rows.
	parts        []Input
	hasEmptyPart bool
	// Spark leaves out the keys that are null, perhaps in all of a part. So the lack of
	// a key that a flag names counts only if no part has it.
	lack      error
	hasNeeded bool
	// explained has what was passed over for a reason, and others what is plainly no list.
	explained, others []string
}

func (f *folder) add(path string) error {
	switch roleOf(filepath.Base(path)) {
	case noList:
		f.passOver(path, "")
		return nil
	case packedList:
		return &Error{path, fmt.Errorf("it is compressed as %s, and only gzip and zstd are read: unpack it, or move it out of the folder", filepath.Ext(path))}
	case perhapsList:
		if doubt := doubtAbout(path, f.options); doubt != "" {
			f.passOver(path, doubt)
			return nil
		}
	}
	part := source{Options: f.options, isPart: true}
	rows, err := firstRows(fileInput(path, part), 1)
	if errors.As(err, new(sparseError)) {
		f.lack, part.mayLack = cmp.Or(f.lack, err), true
	} else if err != nil {
		return err
	} else if len(rows) == 0 {
		f.hasEmptyPart = true
		return nil
	}
	f.parts, f.hasNeeded = append(f.parts, fileInput(path, part)), f.hasNeeded || !part.mayLack
	return nil
}

func (f *folder) passOver(path, reason string) {
	name, _ := filepath.Rel(f.root, path) // the walk began at root
	if reason == "" {
		f.others = append(f.others, name)
	} else {
		f.explained = append(f.explained, fmt.Sprintf("%s (%s)", name, reason))
	}
}

// summary puts first what is likeliest to be missed.
func (f *folder) summary() string {
	const shown = 10
	all := slices.Concat(f.explained, f.others)
	if len(all) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(all[:shown], ", "), len(all)-shown)
	}
	return strings.Join(all, ", ")
}

func firstRows(in Input, most int) (rows []Row, err error) {
	err = in.Each(func(r Row) bool {
		rows = append(rows, r)
		return len(rows) < most
	})
	if errors.Is(err, errEmptyPart) {
		return nil, nil
	}
	return rows, err
}
