// Package report sums up an output folder from its results and its status alone,
// so it can be read during a run. Its memory does not grow with the folder.
package report

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/flowapp/internal/console"
)

// Report is what a folder held at one time. Its JSON form is promised to scripts.
// Its strings hold no control characters and no credentials.
type Report struct {
	Dir         string    `json:"dir"`
	GeneratedAt time.Time `json:"generated_at"`
	State       State     `json:"state"`
	// Error is why the run stopped, unless it was interrupted.
	Error string `json:"error,omitempty"`
	Counts
	Outcomes []OutcomeCount `json:"outcomes"`
	Statuses []StatusCount  `json:"statuses"`
	// Pending is nil if the state is unknown.
	Pending *Pending `json:"pending,omitempty"`

	// HostCount is a lower bound if HostsApproximate is set, as are the hosts' counts.
	HostCount        int    `json:"host_count"`
	HostsApproximate bool   `json:"hosts_approximate"`
	Hosts            []Host `json:"hosts"`
	SlowestHosts     []Host `json:"slowest_hosts"`
	FailingHosts     []Host `json:"failing_hosts"`

	Throughput      Throughput `json:"throughput"`
	UnreadableLines int64      `json:"unreadable_lines"`
	// Notes tell a person what is missing or inexact.
	Notes []string `json:"notes"`
}

// Counts sums up some results. Any outcome but "ok" and "not_modified" is a failure.
type Counts struct {
	Results int64 `json:"results"`
	Failed  int64 `json:"failed"`
	Bytes   int64 `json:"bytes"`
}

// OutcomeCount is how many results have an outcome.
type OutcomeCount struct {
	Outcome string  `json:"outcome"`
	Results int64   `json:"results"`
	Sample  *Sample `json:"sample,omitempty"`
}

// StatusCount is how many results have an HTTP status.
type StatusCount struct {
	Status  int   `json:"status"`
	Results int64 `json:"results"`
}

// Read reports on dir as it is now. Results added meanwhile are left out.
func Read(ctx context.Context, dir string, now time.Time) (*Report, error) {
	folder, err := results.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	t := newTally()
	if err := t.read(ctx, folder); err != nil {
		return nil, err
	}

	r := t.report()
	r.Dir, r.GeneratedAt, r.State = console.Escape(dir), now.UTC().Truncate(time.Second), Unknown
	switch status, statusErr := folder.Status, folder.StatusErr; {
	case statusErr == nil:
		r.State, r.Pending = stateOf(status, now), pendingOf(status, r.Results+r.UnreadableLines, now)
		r.Error = console.Escape(redactText(status.Error))
		if r.Pending.HostsDown > 0 {
			r.note("Being waited for: %s without an answer.", plural(int64(r.Pending.HostsDown), "host"))
		}
	case !errors.Is(statusErr, fs.ErrNotExist):
		r.note("%s cannot be read: %s.", results.StatusFile, excerpt(statusErr.Error()))
	}
	return r, nil
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
