package harness

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestChecksCatchFaults(t *testing.T) {
	const digestOfABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	good := Result{URL: "a", Outcome: "ok", Path: "files/a", Size: 3, SHA256: digestOfABC}
	whole := &fstest.MapFile{Data: []byte("abc")}
	parse := func(text string) error { _, err := parseResults([]byte(text)); return err }
	index := func(urls []string, results ...Result) error { _, err := oneEach(results, urls); return err }

	for want, err := range map[string]error{
		"line 2 is torn":       parse("{}\n{}"),
		"line 1 is torn":       parse("{}{}\n"),
		"unknown field":        parse(`{"link":"a"}` + "\n"),
		"two results":          index([]string{"a"}, good, good),
		"no result":            index([]string{"b"}, good),
		"1 results for 0":      index(nil, good),
		"does not exist":       checkFiles(fstest.MapFS{}, []Result{good}),
		"does not match":       checkFiles(fstest.MapFS{"files/a": {Data: []byte("abd")}}, []Result{good}),
		"share":                checkFiles(fstest.MapFS{"files/a": whole}, []Result{good, good}),
		"belongs to no result": checkFiles(fstest.MapFS{"files/a": whole, "files/b": whole}, []Result{good}),
		"with the path":        checkFiles(fstest.MapFS{}, []Result{{Outcome: "ok"}}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
