// Package progress tells a person how a run is going, and how it ended.
package progress

import (
	"fmt"
	"math"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

const (
	liveInterval  = 250 * time.Millisecond
	plainInterval = 5 * time.Second
	// window is how far back the speed is measured.
	window = 15 * time.Second
	// largeWrite is the least size that explains a long write.
	largeWrite = 1 << 20
	// A body is named if it has largeBody bytes, or is one of the lastURLs.
	largeBody, lastURLs = 16 << 20, 10
)

// Display reports progress: on the status line of a terminal, and otherwise in
// periodic lines.
type Display struct {
	out    *console.Console
	read   func() local.Progress
	target Target

	stopped chan struct{}
	running sync.WaitGroup
}

// Target returns the redirect's target or the address that URLs have the longest
// to wait for, and how long.
type Target func() (name string, wait time.Duration)

// NewDisplay returns a display that is yet to be started.
func NewDisplay(out *console.Console, read func() local.Progress, target Target) *Display {
	return &Display{out: out, read: read, target: target, stopped: make(chan struct{})}
}

// Start reports until [Display.Stop].
func (d *Display) Start() { d.running.Go(d.run) }

// Stop returns once the status line is gone.
func (d *Display) Stop() {
	close(d.stopped)
	d.running.Wait()
}

func (d *Display) run() {
	m := newMeter(time.Now(), d.target)
	due, toldOfWrite := time.Now().Add(plainInterval), false
	for ticks := time.Tick(liveInterval); ; {
		select {
		case now := <-ticks:
			switch p := d.read(); {
			case d.out.Live():
				line, _ := m.line(now, p)
				d.out.SetStatus(line)
			case !now.Before(due):
				due, toldOfWrite = now.Add(plainInterval), p.Writing
				d.tell(m, now, p)
			case p.Writing && !toldOfWrite:
				toldOfWrite = true
				d.tell(m, now, p)
			}
		case <-d.stopped:
			d.out.SetStatus("")
			return
		}
	}
}

func (d *Display) tell(m *meter, now time.Time, p local.Progress) {
	line, left := m.line(now, p)
	done, failed := tally(p)
	fields := []any{
		"done", done, "failed", failed, "pending", p.Pending, "bytes", p.Traffic.Received,
		"reading", p.Reading, "hosts_down", p.DownHosts, "writing", p.Writing,
	}
	if t, ok := notable(p); ok {
		fields = append(fields, "file", results.Redact(t.URL), "file_bytes", t.Done)
		if t.Size > 0 {
			fields = append(fields, "file_size", t.Size)
		}
	}
	if left > 0 {
		fields = append(fields, "seconds_left", math.Ceil(left))
	}
	d.out.Tell([]string{line}, "progress", append(fields, "text", line)...)
}

// meter turns successive readings into speeds and a time left.
type meter struct {
	target  Target
	samples []sample
}

type sample struct {
	at             time.Time
	done, received int64
}

func newMeter(start time.Time, target Target) *meter {
	return &meter{target: target, samples: []sample{{at: start}}}
}

// line also returns the seconds that are left, or 0 if that is not known.
func (m *meter) line(now time.Time, p local.Progress) (line string, left float64) {
	for len(m.samples) > 1 && now.Sub(m.samples[1].at) >= window {
		m.samples = m.samples[1:]
	}
	oldest := m.samples[0]
	m.samples = append(m.samples, sample{now, p.Run.Done, p.Traffic.Received})
	seconds := max(now.Sub(oldest.at), time.Millisecond).Seconds()
	speed := float64(p.Run.Done-oldest.done) / seconds
	byteSpeed := float64(p.Traffic.Received-oldest.received) / seconds

	// Like the closing summary, the counts cover the whole folder.
	done, failed := tally(p)
	more := ""
	if p.Reading {
		more = "+"
	}
	line = fmt.Sprintf("%d/%d%s done, %d failed, ", done, done+p.Pending, more, failed)
	// A terminal cuts the line's end off, so a large body takes the place of what says less.
	if t, ok := notable(p); ok {
		line += fmt.Sprintf("%s, %s/s", describe(t), settings.Size(byteSpeed))
	} else {
		line += fmt.Sprintf("%.1f URLs/s, %s at %s/s", speed, settings.Size(p.Traffic.Received), settings.Size(byteSpeed))
	}
	if p.DownHosts > 0 {
		line += fmt.Sprintf(", %s down", plural(int64(p.DownHosts), "host"))
	}
	left, cause := m.timeLeft(now, p, speed)
	if needed := float64(p.Traffic.Left) / byteSpeed; byteSpeed > 0 && needed > left {
		left, cause = needed, ""
	}
	switch {
	case p.Reading && p.Pending == 0:
		line += ", reading input"
	case left == 0:
	case p.Reading:
		line += ", at least " + span(left) + " left" + cause
	default:
		line += ", " + span(left) + " left" + cause
	}
	switch {
	case p.Writing && p.WritingBytes >= largeWrite:
		line += fmt.Sprintf(", writing %s to the disk", settings.Size(p.WritingBytes))
	case p.Writing:
		line += ", writing to the disk"
	}
	return line, left
}

// notable returns the body that is worth a word, if any.
func notable(p local.Progress) (local.Transfer, bool) {
	t := p.Traffic.Longest
	return t, t.Done > 0 && (max(t.Done, t.Size) >= largeBody || p.Pending <= lastURLs)
}

func describe(t local.Transfer) string {
	const maxName = 20
	url, _, _ := strings.Cut(results.Redact(t.URL), "?")
	name := []rune(path.Base(url))
	if len(name) > maxName {
		name = append([]rune("…"), name[len(name)-maxName+1:]...)
	}
	if t.Size < t.Done {
		return fmt.Sprintf("%s at %s", string(name), settings.Size(t.Done))
	}
	return fmt.Sprintf("%s %.0f%% of %s", string(name), math.Floor(100*float64(t.Done)/float64(t.Size)), settings.Size(t.Size))
}

// timeLeft is the longer of what the present speed needs for all URLs, and what any
// one server needs for its own; 0 if neither is known. If one server accounts for
// most of it, cause names that one, since its rate is what a user can change.
func (m *meter) timeLeft(now time.Time, p local.Progress, speed float64) (seconds float64, cause string) {
	if speed > 0 {
		seconds = float64(p.Pending) / speed
	}
	if len(p.Busiest) == 0 {
		return seconds, ""
	}
	host, needs := p.Busiest[0], p.SlowestSeconds
	if name, wait := m.target(); wait.Seconds() > needs {
		host, needs = results.HostLoad{Host: name}, wait.Seconds()
	}
	switch {
	case needs < seconds/2 && int64(host.Pending) <= p.Pending/2:
	case host.Down():
		cause = " (" + host.Host + ", down, given up in " + span(host.WaitingUntil.Sub(now).Seconds()) + ")"
	case host.PausedUntil.After(now):
		cause = " (" + host.Host + ", paused)"
	default:
		cause = " (" + host.Host + ")"
	}
	return max(seconds, needs), cause
}

// span shows seconds in their two largest units, rounded up.
func span(seconds float64) string {
	const day = 24 * 60 * 60
	if seconds >= 2*day {
		return fmt.Sprintf("%.0f days", math.Ceil(seconds/day))
	}
	d := time.Duration(max(math.Ceil(seconds), 1)) * time.Second
	if d >= time.Hour {
		return strings.TrimSuffix((d + time.Minute - time.Second).Truncate(time.Minute).String(), "0s")
	}
	return d.String()
}
