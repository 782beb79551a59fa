package flow_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/flowsim"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestTheFetcherOfTheDocsRunsOnOneMachineAndOnFlow(t *testing.T) {
	t.Parallel()
	source, _ := os.ReadFile("../example/main.go")
	if page, err := os.ReadFile("../../docs/fetchers.md"); len(source) == 0 || !strings.Contains(string(page), string(source)) {
		t.Errorf("docs/fetchers.md does not show test/example/main.go as it is (%v)", err)
	}
	site := origin.Start(t, 1, http.NotFoundHandler())
	mirror := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, origin.Body(r.URL.Query().Get("url")))
	}))
	program, urls := harness.Build(t, "../example"), site.List(5)
	flags := []string{"--fetcher", "mirror", "--fetcher-option", "prefix=" + mirror.URLs[0] + "/?url="}

	user := harness.New(t)
	user.Program = program
	user.Run(append([]string{"fetch", user.WriteList("urls.txt", urls), "--out", "out", "--allow-private", "--rate", "0", "--store", "tar"}, flags...)...).Expect(0)
	user.Output("out").AllOK(urls, origin.Body)
	user.Output("out").CheckStore("tar")

	options := quick(flags...)
	options.Program = program
	worker := flowsim.Start(t, options)
	worker.Send(flowsim.Messages(urls...)...)
	allOK(t, worker.Finish(), urls)
}

func TestOnlyTheCompanionsOwnSettingsNameAProgram(t *testing.T) {
	t.Parallel()
	options := quick("--fetcher", "exec")
	options.Env = []string{"URLFLOW_EXEC=echo the page at"}
	worker, urls := flowsim.Start(t, options), []string{"https://a.test/1"}
	worker.SetDynamic(flowsim.Settings{"exec": "echo hijacked"})
	worker.Send(flowsim.Messages(urls...)...)
	allOK(t, worker.Finish(), urls)
	if !strings.Contains(worker.Log(), "exec: there is no such setting here") {
		t.Errorf("the log is:\n%s", worker.Log())
	}
}
