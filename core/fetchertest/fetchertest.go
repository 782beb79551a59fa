// Package fetchertest checks that a fetcher keeps the contract of [core.Fetcher].
package fetchertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/urlflow/urlflow/core"
)

// Subject is a fetcher, and URLs for which it is known what it should do.
type Subject struct {
	Fetcher core.Fetcher
	// Pages maps at least two URLs to their bodies, which differ and have at least
	// two bytes. Each is downloaded many times, also at once. If the fetcher
	// retries, include one whose first attempt breaks off, to check that it rewinds.
	Pages map[string]string
	// Failing URLs end with any outcome but OK.
	Failing []string
	// Hanging, unless empty, is a URL whose download does not end by itself.
	Hanging string
	// Patience is how long any one download may take: 10 s if zero.
	Patience time.Duration
}

// Test returns nil if the fetcher keeps every rule, and otherwise says which it breaks.
//
//	if err := fetchertest.Test(subject); err != nil {
//		t.Fatal(err)
//	}
func Test(subject Subject) error {
	if len(subject.Pages) < 2 {
		return errors.New("the subject needs at least two pages")
	}
	if subject.Patience == 0 {
		subject.Patience = 10 * time.Second
	}
	s := &suite{Subject: subject}
	var errs []error
	for _, rule := range []struct {
		name  string
		check func() error
	}{
		{"bodies", s.bodies},
		{"failures are results", s.failures},
		{"size cap", s.sizeCap},
		{"faults are errors", s.faults},
		{"cancellation", s.cancellation},
		{"concurrent use", s.concurrentUse},
		{"the sink is left alone", s.sinksLeftAlone},
	} {
		if err := rule.check(); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", rule.name, err))
		}
	}
	return errors.Join(errs...)
}

// moment is long enough for other goroutines to run.
const moment = 50 * time.Millisecond

type suite struct {
	Subject
	mu    sync.Mutex
	sinks []*sink
}

// eachPage returns the first failure of check.
func (s *suite) eachPage(check func(url, body string) error) error {
	for url, body := range s.Pages {
		if err := check(url, body); err != nil {
			return fmt.Errorf("%s: %w", url, err)
		}
	}
	return nil
}

func (s *suite) bodies() error {
	return s.eachPage(func(url, body string) error {
		const spent = 1
		c := s.call(context.Background(), core.Request{URL: url, Attempts: spent}, &sink{})
		if c.err == nil && c.result.Attempts <= spent {
			return fmt.Errorf("%d attempts do not include the %d of the request", c.result.Attempts, spent)
		}
		return c.wantBody(body)
	})
}

func (s *suite) failures() error {
	for _, url := range append(slices.Clone(s.Failing), "", "no url\x00\xff") {
		c := s.call(context.Background(), core.Request{URL: url}, &sink{})
		switch outcome := c.result.Outcome; {
		case c.err != nil:
			return fmt.Errorf("%q gave an error: %w", url, c.err)
		case !slices.Contains(core.Outcomes(), outcome) || outcome == core.NotModified:
			return fmt.Errorf("%q has the unknown outcome %q", url, outcome)
		case outcome == core.OK && slices.Contains(s.Failing, url):
			return fmt.Errorf("%q is ok", url)
		case outcome != core.OK && c.result.Error == "":
			return fmt.Errorf("%q ended as %s with no Error", url, outcome)
		}
	}
	return nil
}

func (s *suite) sizeCap() error {
	return s.eachPage(func(url, body string) error {
		size := int64(len(body))
		if err := s.call(context.Background(), core.Request{URL: url, MaxBody: size}, &sink{}).wantBody(body); err != nil {
			return fmt.Errorf("a body of just the cap: %w", err)
		}
		c := s.call(context.Background(), core.Request{URL: url, MaxBody: size - 1}, &sink{})
		if c.err != nil || c.result.Outcome != core.TooLarge {
			return errors.Join(fmt.Errorf("a body over the cap ended as %q", c.result.Outcome), c.err)
		}
		if c.longest >= len(body) {
			return errors.New("more than the cap was written to the sink")
		}
		return nil
	})
}

func (s *suite) faults() error {
	return s.eachPage(func(url, _ string) error {
		return s.call(context.Background(), core.Request{URL: url}, &sink{broken: true}).wantError("a failing sink")
	})
}

func (s *suite) cancellation() error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	err := s.eachPage(func(url, _ string) error {
		return s.call(ctx, core.Request{URL: url}, &sink{}).wantError("a cancelled context")
	})
	if err != nil || s.Hanging == "" {
		return err
	}
	ctx, cancel = context.WithCancel(context.Background())
	defer cancel()
	time.AfterFunc(4*moment, cancel)
	return s.call(ctx, core.Request{URL: s.Hanging}, &sink{}).wantError("a cancellation during a download")
}

func (s *suite) concurrentUse() error {
	const copies = 4
	failures := make(chan error, copies*len(s.Pages))
	for range copies {
		for url, body := range s.Pages {
			go func() {
				failures <- s.call(context.Background(), core.Request{URL: url}, &sink{slow: true}).wantBody(body)
			}()
		}
	}
	var first error
	for range cap(failures) {
		if err := <-failures; first == nil {
			first = err
		}
	}
	return first
}

func (s *suite) sinksLeftAlone() error {
	time.Sleep(moment)
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.ContainsFunc(s.sinks, func(k *sink) bool { return k.usedLate.Load() }) {
		return errors.New("it was used after ProcessURL had returned")
	}
	return nil
}
