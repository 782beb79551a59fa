package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/urlflow/urlflow/adapters/results"
)

// namedFiles is [files] in a folder that takes names from its lists. It never writes
// over a file or through a link.
type namedFiles struct {
	*files
	namer *namer
}

func newNamedFiles(config Config) *namedFiles {
	n := &namedFiles{files: newFiles(config)}
	n.namer = newNamer(n, config)
	return n
}

// Put claims all the names first, so that they cost one sync.
func (n *namedFiles) Put(ctx context.Context, items ...Item) (err error) {
	if err := beginClaims(ctx, n.config.Claims, n.path(".")); err != nil {
		return err
	}
	names := make([]string, len(items))
	for i, item := range items {
		if err := n.removeUnclaimed(item); err != nil {
			return err
		}
		if names[i], err = n.namer.assign(item); err != nil {
			return err
		}
	}
	if err := n.saveClaims(); err != nil {
		return err
	}
	for i, item := range items {
		if err = ctx.Err(); err == nil && item.Body != nil {
			err = n.put(names[i], item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// saveClaims lets no claim end before its file has.
func (n *namedFiles) saveClaims() error {
	if _, err := n.Sync(); err != nil {
		return err
	}
	return n.config.Claims.Save()
}

// put has the file system's last word, which may have further rules for names.
func (n *namedFiles) put(name string, item Item) error {
	err := n.absent(name)
	if err == nil {
		err = asRefusal(n.write(name, item))
	}
	why, refused := errors.AsType[refusal](err)
	if !refused {
		return err
	}
	n.prune(path.Dir(name))
	if name, err = n.namer.reassign(item, name, why); err != nil {
		return err
	}
	if err := n.saveClaims(); err != nil {
		return err
	}
	return n.write(name, item)
}

// removeUnclaimed removes what a killed run wrote for the row before there were claims.
func (n *namedFiles) removeUnclaimed(item Item) error {
	for _, name := range usualNames(item) {
		if n.absent(name) == nil {
			continue
		}
		c, found, err := n.config.Claims.First(keyOf(name))
		if found && c.Name == name && c.Row == (results.RowID{}) {
			err = n.vacate(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (*namedFiles) adapt(name string) (string, error) { return name, nil }

// usual marks the folder, since a file may have taken its place.
func (*namedFiles) usual(item Item, mark string) string {
	return folderName(item.Line.Host) + mark + "/" + fileName(item.Line.URL, item.rowID())
}

func (n *namedFiles) vacant(name string) error {
	if there, err := n.hasFolders(name); !there {
		return err
	}
	return n.absent(name)
}

// hasFolders reports whether all the folders of a name are there. It fails if a link
// or a file is in the place of one.
func (n *namedFiles) hasFolders(name string) (bool, error) {
	elements := strings.Split(name, "/")
	for i := 1; i < len(elements); i++ {
		folder := path.Join(elements[:i]...)
		switch info, err := os.Lstat(n.path(folder)); {
		case errors.Is(err, fs.ErrNotExist):
			return false, nil
		case err != nil:
			return false, asRefusal(err)
		case !info.IsDir():
			return false, refusal(folder + " is a file or a link")
		}
	}
	return true, nil
}

func (n *namedFiles) absent(name string) error {
	switch _, err := os.Lstat(n.path(name)); {
	case err == nil:
		return errTaken
	case errors.Is(err, fs.ErrNotExist):
		return nil
	default:
		return asRefusal(err)
	}
}

// vacate leaves alone what cannot be the file that was written.
func (n *namedFiles) vacate(name string) error {
	if _, err := n.hasFolders(name); isRefusal(err) {
		return nil
	}
	if info, err := os.Lstat(n.path(name)); err == nil && info.Mode().IsRegular() {
		if err := n.remove(name); err != nil {
			return err
		}
	}
	n.prune(path.Dir(name))
	return nil
}

// prune removes the folder and those above it as far as they are empty, since they
// would keep a file from having their names.
func (n *namedFiles) prune(folder string) {
	for ; folder != "."; folder = path.Dir(folder) {
		if syscall.Rmdir(n.path(folder)) == nil {
			delete(n.made, folder)
			delete(n.unsynced, n.path(folder))
			n.unsynced[n.path(path.Dir(folder))] = true
		}
	}
}

// asRefusal tells a file system's objection to a name from its failure.
func asRefusal(err error) error {
	const windowsInvalidName = syscall.Errno(123)
	objections := []error{
		fs.ErrExist, fs.ErrNotExist, fs.ErrPermission, windowsInvalidName,
		syscall.ENAMETOOLONG, syscall.EINVAL, syscall.EILSEQ, syscall.ENOTDIR, syscall.EXDEV, syscall.EMLINK, syscall.EROFS,
	}
	if i := slices.IndexFunc(objections, func(objection error) bool { return errors.Is(err, objection) }); i >= 0 {
		return refusal("the file system says: " + objections[i].Error())
	}
	return err
}

func (n *namedFiles) Close() error {
	n.namer.sumUp()
	return nil
}
