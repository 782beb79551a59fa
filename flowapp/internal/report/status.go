package report

import (
	"time"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/flowapp/internal/console"
)

// staleAfter leaves a live run time for a slow commit.
const staleAfter = 10 * results.StatusInterval

// State is how the folder's last run stands.
type State string

// The states of a run. One that has Stopped ended by itself, with work left or with an error.
const (
	Running  State = "running"
	Killed   State = "killed"
	Stopped  State = "stopped"
	Finished State = "finished"
	Unknown  State = "unknown"
)

// Pending is the work that is left.
type Pending struct {
	UpdatedAt    time.Time     `json:"updated_at"`
	Rows         int64         `json:"rows"`
	UnreadInputs []string      `json:"unread_inputs"`
	Hosts        []PendingHost `json:"hosts"`
	HostsDown    int           `json:"hosts_down,omitempty"`
}

// PendingHost is the work that is left for one host.
type PendingHost struct {
	Host        string    `json:"host"`
	Rows        int64     `json:"rows"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	// These are set if the host does not answer. It is given up at about WaitingUntil.
	DownSince    time.Time `json:"down_since,omitzero"`
	WaitingUntil time.Time `json:"waiting_until,omitzero"`
}

// Wait says why the host's work is not going on, if it is not.
func (h PendingHost) Wait() string {
	switch {
	case !h.PausedUntil.IsZero():
		return "paused until " + moment(h.PausedUntil)
	case !h.DownSince.IsZero():
		return "down since " + moment(h.DownSince) + ", waited for until " + moment(h.WaitingUntil)
	}
	return ""
}

func stateOf(status results.Status, now time.Time) State {
	switch {
	case status.Running && now.Sub(status.UpdatedAt) <= staleAfter:
		return Running
	case status.Running:
		return Killed
	case status.Unfinished():
		return Stopped
	default:
		return Finished
	}
}

// pendingOf allows for the lines that were written after the status.
func pendingOf(status results.Status, lines int64, now time.Time) *Pending {
	p := &Pending{
		UpdatedAt:    status.UpdatedAt.UTC(),
		Rows:         max(status.Pending-max(lines-status.Done, 0), 0),
		UnreadInputs: []string{},
		Hosts:        []PendingHost{},
	}
	for _, input := range status.UnreadInputs {
		p.UnreadInputs = append(p.UnreadInputs, console.Escape(redactText(input)))
	}
	if p.Rows == 0 {
		return p
	}
	p.HostsDown = status.HostsDown
	for _, load := range status.Hosts {
		host := PendingHost{Host: excerpt(load.Host), Rows: min(int64(load.Pending), p.Rows), DownSince: load.DownSince.UTC(), WaitingUntil: load.WaitingUntil.UTC()}
		if load.PausedUntil.After(now) {
			host.PausedUntil = load.PausedUntil.UTC()
		}
		p.Hosts = append(p.Hosts, host)
	}
	return p
}
