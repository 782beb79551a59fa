package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// Filter chooses results by their outcome. The zero value admits all.
type Filter struct {
	outcomes []core.Outcome
	failed   bool
}

// NewFilter admits these outcomes and, if failed is set, every failure besides.
func NewFilter(outcomes []core.Outcome, failed bool) (Filter, error) {
	for _, outcome := range outcomes {
		if !slices.Contains(results.Outcomes(), outcome) {
			var known []string
			for _, o := range results.Outcomes() {
				known = append(known, string(o))
			}
			return Filter{}, fmt.Errorf("--outcome %q: must be one of %s", outcome, strings.Join(known, ", "))
		}
	}
	return Filter{outcomes, failed}, nil
}

func (f Filter) admits(outcome core.Outcome) bool {
	if f.failed && results.Failed(outcome) {
		return true
	}
	return slices.Contains(f.outcomes, outcome) || !f.failed && len(f.outcomes) == 0
}
