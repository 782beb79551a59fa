package pebblestate

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// Counts sums up the lines of the results file.
type Counts struct {
	Outcomes map[core.Outcome]int64 `json:"outcomes"`
	// Failures lacks the lines that a release without it wrote.
	Failures map[Failure]int64 `json:"failures,omitempty"`
}

// CloneCounts returns counts that can be added to while others read these.
func (c Counts) CloneCounts() Counts {
	clone := Counts{map[core.Outcome]int64{}, map[Failure]int64{}}
	maps.Copy(clone.Outcomes, c.Outcomes)
	maps.Copy(clone.Failures, c.Failures)
	return clone
}

// Count adds a line to counts that came from [Counts.CloneCounts].
func (c Counts) Count(line *results.Line) {
	c.Outcomes[line.Outcome]++
	if line.Outcome != core.OK {
		c.Failures[Failure{line.Outcome, line.Status}]++
	}
}

// Complete reports whether Failures has every line that is not ok.
func (c Counts) Complete() bool {
	missing := -c.Outcomes[core.OK]
	for _, count := range c.Outcomes {
		missing += count
	}
	for _, count := range c.Failures {
		missing -= count
	}
	return missing == 0
}

// Failure is how a row ended that is not ok. Status is 0 if there was no answer.
type Failure struct {
	Outcome core.Outcome
	Status  int
}

// MarshalText gives a key such as "404 http_error".
func (f Failure) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d %s", f.Status, f.Outcome), nil
}

// UnmarshalText reads such a key.
func (f *Failure) UnmarshalText(text []byte) (err error) {
	status, outcome, _ := strings.Cut(string(text), " ")
	f.Outcome = core.Outcome(outcome)
	f.Status, err = strconv.Atoi(status)
	return err
}
