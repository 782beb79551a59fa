package e2e_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// The stalled bodies never end, so a stop that waited for them would fail this.
// BenchmarkInterrupt shows how long a stop takes.
func TestStoppedRunResumes(t *testing.T) {
	t.Parallel()
	const served = 40
	for _, c := range []struct {
		signal os.Signal
		code   int
		says   []string
	}{
		{os.Interrupt, 130, []string{"same command again"}},
		{syscall.SIGTERM, 130, []string{"same command again"}},
		{os.Kill, -1, nil},
	} {
		t.Run(c.signal.String(), func(t *testing.T) {
			t.Parallel()
			gate := origin.NewGate(served)
			farm, user := origin.Start(t, 4, gate), harness.New(t)
			urls, out := farm.List(30), user.Output("out")
			command := fetch(user.WriteList("urls.txt", urls))

			p := user.Start(command...)
			p.Await("the first results", func() bool { return out.Count() == served && gate.Stalled() > 0 })
			p.Signal(c.signal)
			p.Wait().Expect(c.code, c.says...)
			done, before := out.Results(), out.Read("results.jsonl")
			if len(done) != served {
				t.Fatalf("%d results for %d whole bodies", len(done), served)
			}
			out.CheckFiles()

			gate.Open()
			user.Run(command...).Expect(0)
			out.AllOK(urls, origin.Body)
			out.CheckFiles()
			if c.signal == os.Kill {
				return // lines written just before a kill may be cut off and fetched again
			}
			if !strings.HasPrefix(out.Read("results.jsonl"), before) {
				t.Error("resuming changed the earlier results")
			}
			requests := farm.Requests().CountByURL()
			for _, r := range done {
				if requests[r.URL] != 1 {
					t.Errorf("%s had its result, and was requested %d times", r.URL, requests[r.URL])
				}
			}
		})
	}
}

func TestSignalsThatComeTogetherCountAsOne(t *testing.T) {
	t.Parallel()
	gate := origin.NewGate(3)
	farm, user := origin.Start(t, 1, gate), harness.New(t)
	p := user.Start(fetch(farm.List(5)...)...)
	p.Await("the first results", func() bool { return user.Output("out").Count() == 3 })
	for range 100 {
		p.Signal(os.Interrupt)
		p.Signal(syscall.SIGTERM)
	}
	p.Wait().Expect(130, "Stopped after 3 URLs", "same command again")
}

func TestFetchWithoutInputFinishesTheFolder(t *testing.T) {
	t.Parallel()
	gate := origin.NewGate(0)
	farm, user := origin.Start(t, 1, gate), harness.New(t)
	urls := farm.List(1)

	p := user.Start(fetch("-")...)
	p.Send(urls[0] + "\n")
	p.Await("the request", func() bool { return gate.Stalled() == 1 })
	p.Signal(os.Interrupt) // while standard input is open and silent
	p.Wait().Expect(130)

	gate.Open()
	user.Run(fetch()...).Expect(1, "standard input") // it was never read to its end
	user.Output("out").AllOK(urls, origin.Body)

	p = user.Start(fetch("-")...)
	p.Send(urls[0] + "\n")
	p.CloseStdin()
	p.Wait().Expect(0)
	user.Run(fetch()...).Expect(0, "Nothing new")
}

func TestEditedListFetchesOnlyItsNewRows(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 3, origin.Pages(0)), harness.New(t)
	user.Run(fetch(user.WriteList("urls.txt", farm.List(2)))...).Expect(0)

	urls := farm.List(4)
	slices.Reverse(urls)
	user.Run(fetch(user.WriteList("urls.txt", urls))...).Expect(0)

	user.Output("out").AllOK(urls, origin.Body)
	if got := len(farm.Requests().Pages()); got != len(urls) {
		t.Errorf("%d requests for %d URLs", got, len(urls))
	}
}
