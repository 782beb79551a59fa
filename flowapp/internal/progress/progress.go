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

// Show reports progress until stop is called: on the status line of a terminal,
// and otherwise in periodic lines. hostRate is the requests a second that one
// host is allowed, or 0 for any number.
func Show(out *console.Console, read func() local.Progress, hostRate func(host string) float64) (stop func()) {
	interval, show := plainInterval, func(line string) { out.Printf("%s", line) }
	if out.Live() {
		interval, show = liveInterval, out.SetStatus
	}
	m := newMeter(time.Now(), hostRate)
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				show(m.line(time.Now(), read()))
			case <-stopped:
				out.SetStatus("")
				return
			}
		}
	})
	return func() {
		close(stopped)
		running.Wait()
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
	switch left := m.secondsLeft(now, p, speed); {
	case p.Reading && p.Pending == 0:
		return line + ", reading input"
	case left == 0:
		return line
	case p.Reading:
		return line + ", at least " + span(left) + " left"
	default:
		return line + ", " + span(left) + " left"
	}
}

// secondsLeft is the longer of what the present speed needs for all URLs, and
// what any one host needs at its rate. It is 0 if neither is known.
func (m *meter) secondsLeft(now time.Time, p local.Progress, speed float64) float64 {
	var left float64
	if speed > 0 {
		left = float64(p.Pending) / speed
	}
	for _, host := range p.Busiest {
		needs := max(host.PausedUntil.Sub(now), 0).Seconds()
		if rate := m.hostRate(host.Host); rate > 0 {
			needs += float64(host.Pending) / rate
		}
		left = max(left, needs)
	}
	return left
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
