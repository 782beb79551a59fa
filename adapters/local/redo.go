package local

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

// Selector picks results: it is an outcome, a status such as 403, or a class such as 4xx.
type Selector string

// UnmarshalText reads a selector in any letter case.
func (s *Selector) UnmarshalText(text []byte) error {
	outcomes := []string{}
	for _, outcome := range results.Outcomes() {
		outcomes = append(outcomes, string(outcome))
	}
	word := strings.ToLower(strings.TrimSpace(string(text)))
	// Some sites refuse with statuses of their own, such as 999.
	if !slices.Contains(outcomes, word) && !regexp.MustCompile(`^([1-9]\d\d|[1-5]xx)$`).MatchString(word) {
		return fmt.Errorf("%q is not a status such as 403, a class such as 4xx, or one of the outcomes %s", text, strings.Join(outcomes, ", "))
	}
	*s = Selector(word)
	return nil
}

func (s Selector) picks(line *results.Line) bool {
	if s == Selector(line.Outcome) {
		return true
	}
	status := strconv.Itoa(line.Status)
	return len(status) == 3 && (string(s) == status || string(s) == status[:1]+"xx")
}

func (s Selector) mayPickOK() bool {
	return s == Selector(core.OK) || strings.HasPrefix(string(s), "2")
}

// Redo says which rows are queued again although they have a result. The new one replaces it.
type Redo struct {
	// Transient picks the failures that may pass.
	Transient bool
	Selectors []Selector
}

// Redone counts the results that a [Redo] has picked.
type Redone struct {
	// Queued rows have lost their lines. Hostless ones hold no URL to ask for, and keep theirs.
	Queued, Hostless int64
}

// Any reports whether anything is asked for.
func (r Redo) Any() bool { return r.Transient || len(r.Selectors) > 0 }

// String spells it as flags.
func (r Redo) String() string {
	var flags []string
	if r.Transient {
		flags = append(flags, "--retry-failed")
	}
	for _, s := range r.Selectors {
		flags = append(flags, "--redo "+string(s))
	}
	return strings.Join(flags, " ")
}

func (r Redo) picks(line *results.Line) bool {
	return r.Transient && line.Transient() || slices.ContainsFunc(r.Selectors, func(s Selector) bool { return s.picks(line) })
}

// mayPickAmong is false if the counts show that reading the results would be in vain.
func (r Redo) mayPickAmong(counts pebblestate.Counts) bool {
	for failure := range counts.Failures {
		if r.picks(&results.Line{Outcome: failure.Outcome, Status: failure.Status}) {
			return true
		}
	}
	return !counts.Complete() || slices.ContainsFunc(r.Selectors, Selector.mayPickOK)
}

// check fails if the folder would not be left with one line for each row, and one for each body.
func (r Redo) check(dir layout, l pebblestate.Ledger) error {
	if r.Any() && l.Repeats > 0 {
		return fmt.Errorf("%w: some rows in %s have several results from flow collect, so %s cannot tell which to replace",
			ErrOtherSettings, dir, r)
	}
	if i := slices.IndexFunc(r.Selectors, Selector.mayPickOK); i >= 0 && l.Store != store.None && !l.HeadersOnly {
		return fmt.Errorf("%w: --redo %s picks rows whose bodies are stored, and a stored body is never replaced: "+
			"name a failure such as too_large, or download them into another --out", ErrOtherSettings, r.Selectors[i])
	}
	return nil
}
