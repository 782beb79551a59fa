package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
)

func TestDemoNeedsNoSetUp(t *testing.T) {
	t.Parallel()
	user := harness.New(t)

	exit := user.Run("demo").Expect(0, "urlflow fetch")

	named := regexp.MustCompile(`Results: (.+)results\.jsonl`).FindStringSubmatch(exit.Stderr)
	if named == nil {
		t.Fatalf("the summary does not say where the results are: %s", exit)
	}
	out, outcomes := user.Output(named[1]), map[string]int{}
	for _, r := range out.Results() {
		outcomes[r.Outcome]++
	}
	if outcomes["ok"] < 5 || outcomes["http_error"] == 0 {
		t.Errorf("outcomes %v, want several ok and a missing page", outcomes)
	}
	out.CheckFiles()
}

func TestVersion(t *testing.T) {
	t.Parallel()
	exit := harness.New(t).Run("--version").Expect(0)
	if !regexp.MustCompile(`^urlflow \S+\n$`).MatchString(exit.Stdout) || exit.Stderr != "" {
		t.Errorf("want the name and a version, got %s", exit)
	}
}

func TestHelpHasExamples(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	for _, args := range [][]string{{"--help"}, {"-h"}, {"help"}, {"fetch", "--help"}, {"help", "fetch"}} {
		if exit := user.Run(args...).Expect(0); !strings.Contains(exit.Stdout, "urlflow fetch urls.txt") {
			t.Errorf("%q shows no example: %s", args, exit)
		}
	}
}
