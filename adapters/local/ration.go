package local

import "time"

// While the list comes first, hosts start at this rate, and one more for each rowsPerStart rows.
const startsPerSecond, rowsPerStart = 256, 32

// ration lets a list be read first, as long as only this machine's speed holds the
// reading back. Downloads would take the processors from it, and in a shuffled list
// each host would start, connect and stop once for each of its rows.
type ration struct {
	applies bool
	starts  float64
	notedAt time.Time
}

func (r *ration) note(d *delivery, now time.Time) {
	earned := float64(len(d.rows))/rowsPerStart + startsPerSecond*max(now.Sub(r.notedAt).Seconds(), 0)
	r.applies, r.starts, r.notedAt = !d.last && (d.onDisk || d.full()), min(r.starts+earned, startsPerSecond), now
}

func (r *ration) allows() bool { return !r.applies || r.starts >= 1 }

func (r *ration) take() { r.starts = max(r.starts-1, 0) }
