package results

import "time"

// StatusFile is the name of the status in an output folder. It is replaced whole,
// about every [StatusInterval] during a run and once more at its end.
const StatusFile = "status.json"

// StatusInterval is how often a run that is alive replaces the status.
const StatusInterval = time.Second

// Status is what the results cannot tell: the work that is left.
type Status struct {
	UpdatedAt time.Time `json:"updated_at"`
	// Running stays set if the run is killed; UpdatedAt then grows old.
	Running bool `json:"running"`
	// Error is why a run that is over could not finish, unless it was interrupted.
	Error string `json:"error,omitempty"`
	// Done is the number of results when the status was written, and Pending that
	// of the queued rows without one. Lines may have been added since.
	Done    int64 `json:"done"`
	Pending int64 `json:"pending"`
	// UnreadInputs have not been read to their end, so more rows may come.
	UnreadInputs []string `json:"unread_inputs,omitempty"`
	// Hosts lists a few of those with pending rows, the one that needs longest first.
	Hosts []HostLoad `json:"hosts,omitempty"`
	// HostsDown counts the hosts that do not answer and are being waited for.
	HostsDown int `json:"hosts_down,omitempty"`
}

// Unfinished reports whether more results may come, from this run or the next.
func (s Status) Unfinished() bool {
	return s.Running || s.Error != "" || s.Pending > 0 || len(s.UnreadInputs) > 0
}

// HostLoad is what is left to do for a host.
type HostLoad struct {
	Host    string `json:"host"`
	Pending int    `json:"pending"`
	// PausedUntil is in the future if the host is being left alone.
	PausedUntil time.Time `json:"paused_until,omitzero"`
	// DownSince is set if it does not answer. It is then given up at about WaitingUntil.
	DownSince    time.Time `json:"down_since,omitzero"`
	WaitingUntil time.Time `json:"waiting_until,omitzero"`
	// Due is in the future if its URLs are waiting, for whatever reason.
	Due time.Time `json:"-"`
}

// Down reports whether the host does not answer.
func (l HostLoad) Down() bool { return !l.DownSince.IsZero() }

// SecondsNeeded is how long the host's URLs take at a rate, which is 0 if unlimited.
// A host that is down takes until it is given up, if that is later.
func (l HostLoad) SecondsNeeded(now time.Time, rate float64) float64 {
	seconds := max(l.PausedUntil.Sub(now), l.Due.Sub(now), 0).Seconds()
	if rate > 0 {
		seconds += float64(l.Pending) / rate
	}
	return max(seconds, l.WaitingUntil.Sub(now).Seconds())
}
