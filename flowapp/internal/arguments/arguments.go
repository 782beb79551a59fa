// Package arguments tells the URLs on a command line from its lists.
package arguments

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/adapters/lists"
)

// Inputs returns the arguments' URLs as one input, then their lists in order.
// An argument that is neither a readable file nor plainly a URL is an error, so
// that a mistyped file name is not sent to a resolver. A regular file that is no
// list or whose layout is in doubt, and a folder without lists, is a [*lists.Error].
func Inputs(args []string, stdin io.Reader, options lists.Options) ([]lists.Input, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	var (
		inputs []lists.Input
		urls   []string
	)
	for i, arg := range args {
		switch {
		case arg == "":
			return nil, errors.New("an argument is empty: give a URL, a list, or - for standard input")
		case arg == "-":
			if !slices.Contains(args[:i], "-") {
				inputs = append(inputs, lists.Stream("standard input", stdin, options))
			}
			continue
		case strings.Contains(arg, "://"):
			urls = append(urls, arg)
			continue
		}
		switch info, err := os.Stat(arg); {
		case err == nil && info.IsDir():
			input, err := folder(arg, options)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, input)
		case err == nil:
			input := lists.File(arg, options)
			if err := check(&input, info); err != nil {
				return nil, &lists.Error{Name: arg, Err: err}
			}
			inputs = append(inputs, input)
		case options.BaseURL != "" && errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("cannot read %s: no such file (--base-url takes paths only from lists; if it is a URL, start it with https://)", arg)
		case lists.StartsWithHost(arg) && !looksLikeFile(arg):
			urls = append(urls, arg)
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("cannot read %s: no such file (if it is a URL, start it with https://)", arg)
		default:
			return nil, &lists.Error{Name: arg, Err: err}
		}
	}
	if len(urls) > 0 && len(options.Needed) > 0 {
		needed := options.Needed[0]
		return nil, fmt.Errorf("a URL on the command line has no column %q for %s: put it in a table with that column", needed.Column, needed.Flag)
	}
	if len(urls) > 0 {
		inputs = slices.Insert(inputs, 0, lists.Arguments(urls))
	}
	return inputs, nil
}

func check(input *lists.Input, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return nil // opening a pipe would wait for its writer, and closing it would end it
	}
	return input.Judge()
}

// looksLikeFile reports whether arg is a bare name whose ending is more often an
// extension than the top-level domain that it also is.
func looksLikeFile(arg string) bool {
	endings := []string{".md", ".zip", ".sh", ".py", ".pl", ".rs", ".in", ".data", ".link"}
	return strings.Count(arg, ".") == 1 && !strings.Contains(arg, "/") && slices.Contains(endings, strings.ToLower(filepath.Ext(arg)))
}
