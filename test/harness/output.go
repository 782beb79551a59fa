package harness

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

const resultsFile = "results.jsonl"

// Output is an output folder. Its methods stop the test at the first fault.
type Output struct {
	Dir string

	tb testing.TB
}

// Count is the number of whole result lines so far. It works during a run.
func (o Output) Count() int {
	o.tb.Helper()
	text, err := os.ReadFile(filepath.Join(o.Dir, resultsFile))
	if !errors.Is(err, fs.ErrNotExist) {
		o.must(err)
	}
	return bytes.Count(text, []byte("\n"))
}

// Read returns a file of the folder, such as a result's Path.
func (o Output) Read(path string) string {
	o.tb.Helper()
	text, err := fs.ReadFile(os.DirFS(o.Dir), path)
	o.must(err)
	return string(text)
}

// Results returns the results in order. A torn line or an unknown field is a fault.
func (o Output) Results() []Result {
	o.tb.Helper()
	results, err := parseResults([]byte(o.Read(resultsFile)))
	o.must(err)
	return results
}

// OneEach requires exactly one result for each of urls and no other, and returns them by URL.
func (o Output) OneEach(urls []string) map[string]Result {
	o.tb.Helper()
	byURL, err := oneEach(o.Results(), urls)
	o.must(err)
	return byURL
}

// AllOK is [Output.OneEach], and requires each result to be ok, with the size
// and digest of body(url).
func (o Output) AllOK(urls []string, body func(url string) string) map[string]Result {
	o.tb.Helper()
	byURL := o.OneEach(urls)
	for _, url := range urls {
		if result := byURL[url]; result.Outcome != "ok" || !result.Describes(body(url)) {
			o.tb.Fatalf("got %+v, want ok with the body %.200q", result, body(url))
		}
	}
	return byURL
}

// CheckFiles requires of the files store that each ok result has a file of its
// own with its size and digest, and that there is no other file.
func (o Output) CheckFiles() {
	o.tb.Helper()
	o.must(checkFiles(os.DirFS(o.Dir), o.Results()))
}

func checkFiles(dir fs.FS, results []Result) error {
	claimed := map[string]bool{}
	for _, result := range results {
		switch {
		case (result.Outcome == "ok") != (result.Path != ""):
			return fmt.Errorf("%q is %s with the path %q", result.URL, result.Outcome, result.Path)
		case result.Path == "":
			continue
		case claimed[result.Path]:
			return fmt.Errorf("two results share %s", result.Path)
		}
		claimed[result.Path] = true
		body, err := fs.ReadFile(dir, result.Path)
		if err != nil {
			return err
		}
		if !result.Describes(string(body)) {
			return fmt.Errorf("%s does not match its result %+v", result.Path, result)
		}
	}
	return fs.WalkDir(dir, "files", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist) && len(claimed) == 0:
			return nil
		case err == nil && !entry.IsDir() && !claimed[path]:
			return fmt.Errorf("%s belongs to no result", path)
		}
		return err
	})
}

func (o Output) must(err error) {
	o.tb.Helper()
	if err != nil {
		o.tb.Fatalf("in %s: %v", o.Dir, err)
	}
}
