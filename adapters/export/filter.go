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

// NewFilter admits the outcomes with these names, in any letter case, and, if failed is
// set, every failure besides. One string may hold several names, parted by commas.
func NewFilter(names []string, failed bool) (Filter, error) {
	if len(names) == 0 {
		return Filter{failed: failed}, nil
	}
	var outcomes []core.Outcome
	for name := range strings.SplitSeq(strings.Join(names, ","), ",") {
		outcome := core.Outcome(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(results.Outcomes(), outcome) {
			var known []string
			for _, o := range results.Outcomes() {
				known = append(known, string(o))
			}
			return Filter{}, fmt.Errorf("--outcome %q: must be one of %s", name, strings.Join(known, ", "))
		}
		outcomes = append(outcomes, outcome)
	}
	return Filter{outcomes, failed}, nil
}

func (f Filter) admits(outcome core.Outcome) bool {
	if f.failed && results.Failed(outcome) {
		return true
	}
	return slices.Contains(f.outcomes, outcome) || !f.failed && len(f.outcomes) == 0
}
