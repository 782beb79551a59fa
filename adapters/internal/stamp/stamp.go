// Package stamp is how both runtimes store a time: as Unix nanoseconds, with 0
// for the zero time.
package stamp

import "time"

// Of returns a time's stamp. Times outside 1970 to 2262 become the nearest inside.
func Of(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	// Sub saturates, where UnixNano would wrap round for a pause of centuries.
	return max(int64(t.Sub(time.Unix(0, 0))), 1)
}

// Time is the reverse of [Of].
func Time(stamp int64) time.Time {
	if stamp == 0 {
		return time.Time{}
	}
	return time.Unix(0, stamp)
}
