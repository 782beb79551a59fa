package e2e_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func specArguments(more ...string) []string {
	return append(strings.Fields("flow spec --cluster yt.test --pipeline //p --input-queue //i --consumer //c --output-queue //o"), more...)
}

func TestFlowSpecRefusesWhatCannotRun(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	for flags, named := range map[string]string{
		"--max-body 16MiB": "--max-body", "--columns url,colour": "colour", "--fetcher curl": "describe",
		"--expected-hosts 9000000000": "--expected-hosts", "--store none": "--store", "--consumer here": "--consumer",
	} {
		user.Run(specArguments(strings.Fields(flags)...)...).Expect(2, named)
	}
}

func TestFlowRowsFillsInHostsAndWarnsOfOverflow(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	list := user.WriteList("urls.txt", append(origin.List("http://big.test", 20), "Bücher.test/?a=1&b=2", "no url"))
	exit := user.Run("flow", "rows", list, "--max-backlog", "1KiB").Expect(0, "big.test", "backlog_full")
	want := `{"host":"xn--bcher-kva.test","url":"Bücher.test/?a=1&b=2"}` + "\n" + `{"host":"","url":"no url"}` + "\n"
	if !strings.HasSuffix(exit.Stdout, want) || strings.Count(exit.Stdout, "\n") != 22 || strings.Count(exit.Stderr, "Warning") != 1 {
		t.Error(exit)
	}
}

func TestFlowLaunchHandsOverToTheServer(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a launch replaces the process, which Windows cannot do")
	}
	user := harness.New(t)
	config := user.WriteFile("pipeline.yson", user.Run(specArguments()...).Expect(0).Stdout)
	server := user.WriteFile("flow_server", "#!/bin/sh\necho \"$@\"\nexit 7\n")
	if err := os.Chmod(user.Path(server), 0o700); err != nil {
		t.Fatal(err)
	}

	arguments := strings.Fields(user.Run("flow", "launch", "-config", config, "--flow-bin="+server).Expect(7).Stdout)
	if len(arguments) != 2 || arguments[0] != "--config" || filepath.Base(arguments[1]) != "extended-pipeline.yson" {
		t.Fatalf("the server got %q", arguments)
	}
	info, err := os.Stat(arguments[1])
	if err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the config: %v, %v", info, err)
	}
	binary, _ := filepath.EvalSymlinks(harness.Binary(t))
	if extended, _ := os.ReadFile(arguments[1]); !strings.Contains(string(extended), `"go_companion" = "`+binary+`"`) {
		t.Errorf("the binary is not shipped:\n%s", extended)
	}
	user.Run("flow", "launch", "--config", "missing.yson", "--flow-bin", server).Expect(2, "missing.yson")
}

func TestFlowSpecKeepsADefaultThatMeansMoreWhenItIsGiven(t *testing.T) {
	t.Parallel()
	spec := harness.New(t).Run(specArguments("--concurrency", "512", "--address-rate", "50", "--retries", "3")...).Expect(0).Stdout
	if !strings.Contains(spec, `"concurrency" = 512`) || !strings.Contains(spec, `"address_rate" = 50`) || strings.Contains(spec, "retries") {
		t.Error(spec)
	}
}
