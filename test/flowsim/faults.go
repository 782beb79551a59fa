package flowsim

import (
	"math/rand/v2"
	"slices"
)

// Fault is something that a real cluster may do to an epoch.
type Fault string

// The faults.
const (
	// Resend loses a response, and sends the identical request again.
	Resend Fault = "resend"
	// Overlap sends the identical request again while the first is still running.
	Overlap Fault = "overlap"
	// Abandon cancels a call under way, as its deadline would, and sends it again.
	Abandon Fault = "abandon"
	// LostCommit drops a response. A new job goes on from the last commit, and cuts its first batch differently.
	LostCommit Fault = "lost commit"
	// Kill sends the companion SIGKILL about the time of a call.
	Kill Fault = "kill"
	// Move commits the epoch, and then moves the partition to the other companion.
	Move Fault = "move"
	// LostLease moves the partition with no commit. The old job is left running until a sweep finds it.
	LostLease Fault = "lost lease"
	// Drain withholds timers for a few epochs, and then starts a new job.
	Drain Fault = "drain"
	// RepeatTimers delivers a batch's timers twice in it, or again in the next one.
	RepeatTimers Fault = "repeat timers"
)

// Faults lists every fault.
func Faults() []Fault {
	return []Fault{Resend, Overlap, Abandon, LostCommit, Kill, Move, LostLease, Drain, RepeatTimers}
}

// deck is the faults that are yet to come. It runs out, so that every run can end.
type deck struct {
	faults []Fault
	odds   float64
	random *rand.Rand
}

func newDeck(options Options) deck {
	d := deck{slices.Clone(options.Faults), options.FaultOdds, rand.New(rand.NewPCG(options.Seed, 0))}
	d.random.Shuffle(len(d.faults), func(i, j int) { d.faults[i], d.faults[j] = d.faults[j], d.faults[i] })
	return d
}

// draw returns the fault of an epoch, or "" for none.
func (d *deck) draw(b batch) Fault {
	i := slices.IndexFunc(d.faults, func(f Fault) bool { return f != RepeatTimers || len(b.timers) > 0 })
	if i < 0 || d.random.Float64() >= d.odds {
		return ""
	}
	fault := d.faults[i]
	d.faults = slices.Delete(d.faults, i, i+1)
	return fault
}
