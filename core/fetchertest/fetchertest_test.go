package fetchertest_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/fetchertest"
)

// flawed keeps every rule but for its one flaw.
type flawed struct {
	flaw   string
	latest atomic.Pointer[string]
}

func pages() map[string]string { return map[string]string{"a": "first", "b": "second"} }

func (f *flawed) ProcessURL(ctx context.Context, req core.Request, sink core.Sink) (core.Result, error) {
	body, known := pages()[req.URL]
	result := core.Result{Outcome: core.OK, Attempts: req.Attempts + 1}
	fail := func(outcome core.Outcome) (core.Result, error) {
		return core.Result{Outcome: outcome, Error: "it failed"}, nil
	}
	if req.URL == "hanging" {
		<-ctx.Done()
		if f.flaw == "is slow to stop" {
			time.Sleep(time.Minute)
		}
	}
	switch over := req.MaxBody > 0 && int64(len(body)) > req.MaxBody; {
	case ctx.Err() != nil && f.flaw == "blames the URL for a cancellation":
		return fail(core.Timeout)
	case ctx.Err() != nil && f.flaw != "ignores a cancellation":
		return result, ctx.Err()
	case !known && f.flaw == "panics":
		panic("unknown URL")
	case !known && f.flaw == "returns a failure as an error":
		return result, errors.New("not found")
	case !known && f.flaw == "invents an outcome":
		return fail("missing")
	case !known && f.flaw == "gives no reason":
		return core.Result{Outcome: core.HTTPError}, nil
	case !known && f.flaw != "calls a failure ok":
		return fail(core.HTTPError)
	case over && f.flaw == "writes past the cap":
		_, _ = io.WriteString(sink, body)
		return fail(core.TooLarge)
	case over && f.flaw == "cuts a body at the cap":
		body = body[:req.MaxBody]
	case over, int64(len(body)) == req.MaxBody && f.flaw == "refuses a body of just the cap":
		return fail(core.TooLarge)
	}

	f.latest.Store(new(body))
	_, err := io.WriteString(sink, "?")
	switch f.flaw {
	case "shares a buffer":
		body = *f.latest.Load()
	case "forgets earlier attempts":
		result.Attempts = 1
	case "writes after it returns":
		time.AfterFunc(time.Millisecond, func() { _, _ = io.WriteString(sink, "more") })
	case "blames the URL for the sink":
		if err != nil {
			return fail(core.Truncated)
		}
	}
	if f.flaw != "does not rewind" {
		err = errors.Join(err, sink.Rewind())
	}
	if err == nil {
		_, err = io.WriteString(sink, body)
	}
	return result, err
}

func TestEachFlawIsCaughtByItsRule(t *testing.T) {
	for flaw, rule := range map[string]string{
		"none":                              "",
		"does not rewind":                   "bodies",
		"forgets earlier attempts":          "bodies",
		"panics":                            "failures are results",
		"returns a failure as an error":     "failures are results",
		"invents an outcome":                "failures are results",
		"gives no reason":                   "failures are results",
		"calls a failure ok":                "failures are results",
		"writes past the cap":               "size cap",
		"cuts a body at the cap":            "size cap",
		"refuses a body of just the cap":    "size cap",
		"blames the URL for the sink":       "faults are errors",
		"ignores a cancellation":            "cancellation",
		"blames the URL for a cancellation": "cancellation",
		"is slow to stop":                   "cancellation",
		"shares a buffer":                   "concurrent use",
		"writes after it returns":           "the sink is left alone",
	} {
		synctest.Test(t, func(t *testing.T) {
			err := fetchertest.Test(fetchertest.Subject{Fetcher: &flawed{flaw: flaw}, Pages: pages(), Failing: []string{"c"}, Hanging: "hanging"})
			if (err == nil) != (rule == "") || err != nil && !strings.HasPrefix(err.Error(), rule+": ") {
				t.Errorf("a fetcher that %s: %v", flaw, err)
			}
			time.Sleep(time.Hour) // for what the flaw left running
		})
	}
}
