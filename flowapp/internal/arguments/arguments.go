// Package arguments tells the URLs on a command line from its lists.
package arguments

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"github.com/urlflow/urlflow/adapters/lists"
)

// Inputs returns the arguments' URLs as one input, then their lists in order.
// An argument that is neither a readable file nor plainly a URL is an error, so
// that a mistyped file name is not sent to a resolver.
func Inputs(args []string, stdin io.Reader, options lists.Options) ([]lists.Input, error) {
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
		case err == nil:
			if err := checkReadable(arg, info); err != nil {
				return nil, &lists.Error{Name: arg, Err: err}
			}
			inputs = append(inputs, lists.File(arg, options))
		case startsWithHost(arg) && !looksLikeFile(arg):
			urls = append(urls, arg)
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("cannot read %s: no such file (if it is a URL, start it with https://)", arg)
		default:
			return nil, &lists.Error{Name: arg, Err: err}
		}
	}
	if len(urls) > 0 {
		inputs = slices.Insert(inputs, 0, lists.Arguments(urls))
	}
	return inputs, nil
}

func checkReadable(path string, info fs.FileInfo) error {
	if info.IsDir() {
		return errors.New("it is a folder, not a list of URLs")
	}
	if !info.Mode().IsRegular() {
		return nil // opening a pipe would wait for its writer, and closing it would end it
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// looksLikeFile reports whether arg is a bare name whose ending is more often an
// extension than the top-level domain that it also is.
func looksLikeFile(arg string) bool {
	endings := []string{".md", ".zip", ".sh", ".py", ".pl", ".rs", ".in", ".data", ".link"}
	return strings.Count(arg, ".") == 1 && !strings.Contains(arg, "/") && slices.Contains(endings, strings.ToLower(filepath.Ext(arg)))
}

// startsWithHost reports whether arg begins with an IP address, a host and port,
// or a name under a top-level domain that exists.
func startsWithHost(arg string) bool {
	host := arg
	if end := strings.IndexAny(arg, "/?#"); end >= 0 {
		host = arg[:end]
	}
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return true
	}
	if name, port, err := net.SplitHostPort(host); err == nil {
		_, err := strconv.ParseUint(port, 10, 16)
		return name != "" && err == nil
	}
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), ".")
	if len(labels) < 2 || slices.Contains(labels, "") {
		return false
	}
	// Some top-level domains are listed only with a second level, as co.za is;
	// and a private suffix, such as github.io, hides the ICANN one above it.
	for kept := 1; kept <= 2; kept++ {
		suffix, err := idna.ToASCII(strings.Join(labels[len(labels)-kept:], "."))
		if _, icann := publicsuffix.PublicSuffix("name." + suffix); err == nil && icann {
			return true
		}
	}
	return false
}
