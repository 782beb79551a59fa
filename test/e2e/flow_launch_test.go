package e2e_test

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// launcher returns a user whose YT_FLOW_BIN prints the config that it is given.
func launcher(t *testing.T) *harness.User {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("a launch replaces the process, which Windows cannot do")
	}
	user := harness.New(t)
	user.Env = append(user.Env, "YT_FLOW_BIN="+writeScript(t, user, "flow_server", `cat "$2"`))
	return user
}

func writeScript(t *testing.T, user *harness.User, name, script string) string {
	t.Helper()
	if err := os.Chmod(user.Path(user.WriteFile(name, "#!/bin/sh\n"+script+"\n")), 0o700); err != nil {
		t.Fatal(err)
	}
	return name
}

func launch(user *harness.User, config string) harness.Exit {
	return user.Run("flow", "launch", "--config", user.WriteFile("pipeline.yson", config))
}

// edits are the parts of a config that users write by hand.
type edits struct{ static, dynamic, entrypoint, vanilla string }

func (e edits) config() string {
	settings := func(text string) string {
		return "computations={url_downloader={parameters={internal_states=[\"host-state\"];urlflow={" + text + "}}}}"
	}
	manager := `{resource_class_name="NYT::NFlow::NCompanion::TCompanionManager";parameters={entrypoint={` + e.entrypoint + "}}}"
	return "{spec={resources={m=" + manager + "};" + settings(e.static) + "};dynamic_spec={" + settings(e.dynamic) + "};vanilla={enable=%true;" + e.vanilla + "}}"
}

func TestFlowLaunchHandsOverToTheServer(t *testing.T) {
	t.Parallel()
	user := launcher(t)
	config := user.WriteFile("pipeline.yson", user.Run(specArguments()...).Expect(0).Stdout)
	server := writeScript(t, user, "another_server", `echo "$@"; exit 7`)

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
	harness.New(t).Run("flow", "launch", "--config", user.Path(config)).Expect(2, "--flow-bin", "YT_FLOW_BIN")
}

func TestFlowLaunchRefusesJobsThatWouldNotStart(t *testing.T) {
	t.Parallel()
	user := launcher(t)
	user.Env = append(user.Env, "URLFLOW_HEADER=hush", "URLFLOW_PROXY=")
	user.WriteFile("junk", "retries = -1")
	for e, named := range map[edits]string{
		{static: "retrys=1"}:                                 "spec: parameters.urlflow: retrys",
		{static: `max_body="1GiB"`}:                          "max_body",
		{static: "rate=fast", entrypoint: `executable="/u"`}: "rate",
		{dynamic: "rate=-1"}:                                 "dynamic_spec: parameters.urlflow: --rate",
		{static: "checksum_column=md5"}:                      "must name a string column",
		{static: "fetcher=curl"}:                             "curl",
		{dynamic: `fetcher_option=["colour=red"]`}:           "colour",
		{static: "fetcher=exec"}:                             "needs --exec",
		{static: `ca_file="missing.pem"`}:                    "missing.pem",
		{static: "ca_file=junk"}:                             "no certificate",
		{entrypoint: `args=["--rat";"1"]`}:                   "--rat",
		{entrypoint: `args=["--out";"x"]`}:                   "--out",
		{entrypoint: `args=["--help"]`}:                      "--help",
		{entrypoint: `args=[fetch]`}:                         "fetch",
		{entrypoint: `args=["--rate";1]`}:                    "entrypoint",
		{entrypoint: `args=["--config";junk]`}:               "--retries",
		{entrypoint: `args=["--config";"missing.toml"]`}:     "missing.toml",
		{entrypoint: `env={URLFLOW_RAT="1"}`}:                "URLFLOW_RAT",
		{vanilla: "secret_env=[URLFLOW_PROXY]"}:              "URLFLOW_PROXY, which is not set",
		{vanilla: "secret_env=[URLFLOW_HEADER]"}:             "URLFLOW_HEADER: must be one line",
	} {
		if exit := launch(user, e.config()).Expect(2, named); exit.Stdout != "" || strings.Contains(exit.Stderr, "hush") {
			t.Errorf("%+v: %s", e, exit)
		}
	}
}

func TestFlowLaunchNamesASlipInAnEditedSpec(t *testing.T) {
	t.Parallel()
	user := launcher(t)
	spec := user.Run(specArguments("--carry", "id:uint16", "--rate", "7")...).Expect(0).Stdout
	for _, slip := range []struct {
		old, edited, named string
		status             int
	}{
		{`"host-state"`, `"host_state"`, "url_downloader.parameters.internal_states", 2},
		{`"page-state"`, `"page_state"`, "url_pages.parameters.internal_states", 2},
		{`"entries"`, `"urls"`, "streams.page_orders", 2},
		{`"uint16"`, `"string"`, `"id" will be null`, 0},
		{`"urlflow" = {`, `"urlflw" = {`, "parameters.urlflw", 0},
		{`"urlflow" = {`, `"retries" = 1; "urlflow" = {`, "parameters.retries", 0},
	} {
		launch(user, strings.Replace(spec, slip.old, slip.edited, 1)).Expect(slip.status, slip.named)
	}
	if exit := launch(user, spec).Expect(0); exit.Stderr != "" {
		t.Error(exit.Stderr)
	}
	if exit := launch(user, edits{static: "timeout=30"}.config()).Expect(2, "timeout"); strings.Contains(exit.Stderr, "0s\"") {
		t.Errorf("a value that nobody gave is blamed: %s", exit.Stderr)
	}
}

func TestFlowLaunchDoesNotNeedWhatOnlyTheJobsHave(t *testing.T) {
	t.Parallel()
	user := launcher(t)
	user.Env = append(user.Env, "URLFLOW_RATE=for this machine only")
	for e, warning := range map[edits]string{
		{static: "fetcher=exec", entrypoint: `args=["--exec";"/image/get"]`}:                 "",
		{static: "fetcher=replay", entrypoint: `env={URLFLOW_REPLAY="/image/warc"}`}:         "",
		{static: "fetcher=exec", entrypoint: `args=[companion;"--config=/image/a.toml"]`}:    "/image/a.toml is not shipped",
		{static: `ca_file="/image/ca.pem"`}:                                                  "/image/ca.pem is not shipped",
		{static: `ca_file="./ca.pem"`, vanilla: `worker={cypress_files={"ca.pem"="//ca"}}`}:  "",
		{static: `ca_file="ca.pem";fetcher=describe`}:                                        "ca.pem",
		{static: "fetcher=theirs", entrypoint: `executable="/image/urlflow";args=["--own"]`}: "",
		{static: `header=["Cookie: a"]`}:                                                     "URLFLOW_HEADER",
	} {
		if exit := launch(user, e.config()).Expect(0, warning); exit.Stdout == "" || warning == "" && exit.Stderr != "" {
			t.Errorf("%+v: %s", e, exit)
		}
	}
}

func TestACAFileIsShipped(t *testing.T) {
	t.Parallel()
	user, file := launcher(t), origin.StartTLS(t, 1, http.NotFoundHandler()).CAFile
	spec := user.Run(specArguments("--ca-file", file)...).Expect(0).Stdout
	wantInConfig(t, launch(user, spec).Expect(0).Stdout, "ca_file=urlflow-ca.pem", "urlflow-ca.pem="+file)

	if err := os.Rename(file, user.Path("own.pem")); err != nil {
		t.Fatal(err)
	}
	launch(user, spec).Expect(2, file)
	user.Run(specArguments("--ca-file", file)...).Expect(0, "not shipped")
	wantInConfig(t, launch(user, edits{static: `ca_file="own.pem"`}.config()).Expect(0).Stdout, "own.pem=/")
}

func TestSecretsGoToTheServerInItsEnvironment(t *testing.T) {
	t.Parallel()
	const headers = "Cookie: a=hush, b=2\nX-Key: hush"
	user := launcher(t)
	spec := user.Run(specArguments("-H", "Cookie: a=hush, b=2", "-H", "X-Key: hush")...).Expect(0).Stdout
	launch(user, spec).Expect(2, "URLFLOW_HEADER", `one "Name: value" a line`)

	user.Env = append(user.Env, "URLFLOW_HEADER="+headers)
	writeScript(t, user, "flow_server", `grep hush "$2"; echo "$URLFLOW_HEADER"`)
	if exit := launch(user, spec).Expect(0); exit.Stdout != headers+"\n" {
		t.Error(exit)
	}
}

func TestAConfigOfTheFirstReleaseStillLaunches(t *testing.T) {
	t.Parallel()
	config, err := os.ReadFile("testdata/pipeline-66d89ca.yson")
	if err != nil {
		t.Fatal(err)
	}
	wantInConfig(t, launch(launcher(t), string(config)).Expect(0).Stdout, "go_companion=/", "max_backlog=1MiB", "header=[X-A:b;]")
}
