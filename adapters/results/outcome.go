package results

import "github.com/urlflow/urlflow/core"

// Unknown is the outcome of a failure that was collected from a table without outcomes.
const Unknown core.Outcome = "unknown"

// Outcomes lists every outcome that a line may have.
func Outcomes() []core.Outcome { return append(core.Outcomes(), Unknown) }

// Failed reports whether an outcome is a failure to --fail and --failed. To leave
// alone what a site forbids is none.
func Failed(outcome core.Outcome) bool { return !outcome.Success() && outcome != core.RobotsDenied }
