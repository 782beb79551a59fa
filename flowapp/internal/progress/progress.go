// Package progress tells a person how a run is going, and how it ended.
package progress

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

const (
	liveInterval  = 250 * time.Millisecond
	plainInterval = 5 * time.Second
	// window is how far back the speed is measured.
	window = 15 * time.Second
)

// Display reports progress: on the status line of a terminal, and otherwise in
// periodic lines.
type Display struct {
	out      *console.Console
	read     func() local.Progress
	hostRate func(host string) float64

	stopped chan struct{}
	running sync.WaitGroup
}

// NewDisplay returns a display that is yet to be started. hostRate is the requests
// a second that one host is allowed, or 0 for any number.
func NewDisplay(out *console.Console, read func() local.Progress, hostRate func(host string) float64) *Display {
	return &Display{out: out, read: read, hostRate: hostRate, stopped: make(chan struct{})}
}

// Start reports until [Display.Stop].
func (d *Display) Start() { d.running.Go(d.run) }

// Stop returns once the status line is gone.
func (d *Display) Stop() {
	close(d.stopped)
	d.running.Wait()
}

func (d *Display) run() {
	interval := plainInterval
	if d.out.Live() {
		interval = liveInterval
	}
	m := newMeter(time.Now(), d.hostRate)
	for ticks := time.Tick(interval); ; {
		select {
		case <-ticks:
			p := d.read()
			if line := m.line(time.Now(), p); d.out.Live() {
				d.out.SetStatus(line)
			} else {
				done, failed := tally(p)
				d.out.Tell([]string{line}, "progress", "done", done, "failed", failed, "pending", p.Pending, "reading", p.Reading, "text", line)
			}
		case <-d.stopped:
			d.out.SetStatus("")
			return
		}
	}
}

// meter turns successive readings into speeds and a time left.
type meter struct {
	hostRate func(host string) float64
	samples  []sample
}

type sample struct {
	at     time.Time
	totals local.RunTotals
}

func newMeter(start time.Time, hostRate func(host string) float64) *meter {
	return &meter{hostRate: hostRate, samples: []sample{{at: start}}}
}

func (m *meter) line(now time.Time, p local.Progress) string {
	for len(m.samples) > 1 && now.Sub(m.samples[1].at) >= window {
		m.samples = m.samples[1:]
	}
	oldest := m.samples[0]
	m.samples = append(m.samples, sample{now, p.Run})
	seconds := max(now.Sub(oldest.at), time.Millisecond).Seconds()
	speed := float64(p.Run.Done-oldest.totals.Done) / seconds
	bytes := settings.Size(float64(p.Run.Bytes-oldest.totals.Bytes) / seconds)

	// Like the closing summary, the counts cover the whole folder.
	done, failed := tally(p)
	more := ""
	if p.Reading {
		more = "+"
	}
	line := fmt.Sprintf("%d/%d%s done, %d failed, %.1f URLs/s, %s/s", done, done+p.Pending, more, failed, speed, bytes)
	left, cause := m.timeLeft(now, p, speed)
	switch {
	case p.Reading && p.Pending == 0:
		return line + ", reading input"
	case left == 0:
		return line
	case p.Reading:
		return line + ", at least " + span(left) + " left" + cause
	default:
		return line + ", " + span(left) + " left" + cause
	}
}

// timeLeft is the longer of what the present speed needs for all URLs, and what
// any one host needs at its rate; 0 if neither is known. If one host accounts for
// most of it, cause names that host, since its rate is what a user can change.
func (m *meter) timeLeft(now time.Time, p local.Progress, speed float64) (seconds float64, cause string) {
	if speed > 0 {
		seconds = float64(p.Pending) / speed
	}
	if len(p.Busiest) == 0 {
		return seconds, ""
	}
	host := p.Busiest[0]
	needs := host.SecondsNeeded(now, m.hostRate(host.Host))
	switch {
	case needs < seconds/2 && int64(host.Pending) <= p.Pending/2:
	case host.PausedUntil.After(now):
		cause = " (" + host.Host + ", paused)"
	default:
		cause = " (" + host.Host + ")"
	}
	return max(seconds, needs), cause
}

// span shows seconds in their two largest units.
func span(seconds float64) string {
	const day = 24 * 60 * 60
	if seconds >= 2*day {
		return fmt.Sprintf("%.0f days", seconds/day)
	}
	d := max(time.Duration(seconds*float64(time.Second)).Round(time.Second), time.Second)
	if d >= time.Hour {
		return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
	}
	return d.String()
}
