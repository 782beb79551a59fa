package pebblestate

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/stamp"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

// FormatVersion covers all of this file, and the layout of the output folder.
// A change that an older release would misread needs a new one, and a migration.
//
// Version 2 has further fields in headers and entries. Those of version 1 are read as they are.
const FormatVersion = 2

// A key's first byte says what it holds. Numbers in keys are 8 bytes, big-endian,
// and times are Unix nanoseconds. Numbers in values are varints.
const (
	ledgerPrefix  = 'c' // alone: the ledger, as JSON
	shardPrefix   = 'f' // path of a sealed shard: its length
	hostPrefix    = 'h' // host: its header
	inputPrefix   = 'i' // key of an input not read to its end: no value
	claimPrefix   = 'n' // key of a body's name: the id of its row, and the name
	claimerPrefix = 'o' // id of a row: the name that it has claimed. Alone: the folder keeps claims
	queuePrefix   = 'q' // host, 0, ready time, id: an entry
	seenPrefix    = 's' // id of a row, or of a collected result: no value
	timerPrefix   = 't' // trigger, host: no value
)

// Ledger is written with every commit.
type Ledger struct {
	Store string `json:"store"`
	// HeadersOnly is set if the folder's URLs are only checked.
	HeadersOnly bool `json:"headers_only,omitempty"`
	// Fetcher is the name of the last run's.
	Fetcher string       `json:"fetcher,omitempty"`
	LastID  core.EntryID `json:"last_id"`
	Pending int64        `json:"pending"`
	Counts
	Results ResultsMark      `json:"results"`
	Bodies  store.Checkpoint `json:"bodies"`
	// Repeats counts the collected lines whose row the folder had already.
	Repeats int64 `json:"repeats,omitempty"`
	// Retry is set while rows are being queued again.
	Retry *RetryMark `json:"retry,omitempty"`
	// Running is set while the output files may be longer than is recorded here.
	Running bool `json:"running"`
}

// ResultsMark is the committed end of the results file. The last line's checksum
// tells our file from another that was put in its place.
type ResultsMark struct {
	Length         int64  `json:"length"`
	LastLineLength int64  `json:"last_line_length"`
	LastLineCRC    uint32 `json:"last_line_crc"`
}

// RetryMark is how many bytes of the lines to retry have been queued.
type RetryMark struct {
	Queued int64 `json:"queued"`
}

// header is what is stored about a host beside its entries.
type header struct {
	batch core.Batch
	size  int
	// floor is no later than the first entry's ready time. Reading from there
	// skips the tombstones of all that the host has finished.
	floor int64
}

// position is an entry's place in its host's queue.
type position struct {
	ready int64
	id    core.EntryID
}

func positionOf(e core.Entry) position { return position{stamp.Of(e.Ready), e.ID} }

func (p position) before(q position) bool {
	return p.ready < q.ready || p.ready == q.ready && p.id < q.id
}

var errCorrupt = errors.New("a record in the state is damaged")

func ledgerKey() []byte          { return []byte{ledgerPrefix} }
func hostKey(host string) []byte { return append([]byte{hostPrefix}, host...) }
func inputKey(key string) []byte { return append([]byte{inputPrefix}, key...) }

func shardKey(path string) []byte { return append([]byte{shardPrefix}, path...) }

func appendSeenKey(key []byte, id results.RowID) []byte {
	return append(append(key, seenPrefix), id[:]...)
}

func appendQueueKey(key []byte, host string, p position) []byte {
	key = append(append(append(key, queuePrefix), host...), 0)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, uint64(p.ready)), uint64(p.id))
}

// queueEnd sorts after all of the host's entries.
func queueEnd(host string) []byte { return append(append([]byte{queuePrefix}, host...), 1) }

func timerKey(trigger int64, host string) []byte {
	return append(binary.BigEndian.AppendUint64([]byte{timerPrefix}, uint64(trigger)), host...)
}

func decodeTimerKey(key []byte) (trigger time.Time, host string, err error) {
	if len(key) < 1+8 {
		return time.Time{}, "", errCorrupt
	}
	return stamp.Time(int64(binary.BigEndian.Uint64(key[1:]))), string(key[1+8:]), nil
}

func appendHeader(value []byte, h header) []byte {
	b, flushing := h.batch, int64(0)
	if b.Flushing {
		flushing = 1
	}
	value = appendNumbers(value, int64(h.size), h.floor, flushing, int64(b.Paused),
		stamp.Of(b.FirstArrival), stamp.Of(b.LastArrival), stamp.Of(b.Due), stamp.Of(b.Trigger), stamp.Of(b.NotBefore))
	if b.Answered.IsZero() && b.Hold.IsZero() && b.Outage == (core.Outage{}) {
		return value
	}
	value = appendNumbers(value, stamp.Of(b.Answered), stamp.Of(b.Hold), int64(b.HoldCause), stamp.Of(b.Outage.Since), stamp.Of(b.Outage.Deadline))
	return append(value, b.Outage.Origin...)
}

func decodeHeader(host string, value []byte) (header, error) {
	var size, floor, flushing, paused, first, last, due, trigger, notBefore int64
	rest, err := readNumbers(value, &size, &floor, &flushing, &paused, &first, &last, &due, &trigger, &notBefore)
	var answered, hold, cause, since, deadline int64
	if len(rest) > 0 {
		rest, err = readNumbers(rest, &answered, &hold, &cause, &since, &deadline)
	}
	return header{size: int(size), floor: floor, batch: core.Batch{
		Host: host, Flushing: flushing != 0, Paused: time.Duration(paused),
		FirstArrival: stamp.Time(first), LastArrival: stamp.Time(last),
		Due: stamp.Time(due), Trigger: stamp.Time(trigger), NotBefore: stamp.Time(notBefore),
		Answered: stamp.Time(answered), Hold: stamp.Time(hold), HoldCause: core.Cause(cause),
		Outage: core.Outage{Origin: string(rest), Since: stamp.Time(since), Deadline: stamp.Time(deadline)},
	}}, err
}

// deferredMark begins an entry that has a cause and a note. Any other begins with its attempts.
const deferredMark = -1

func appendEntry(value []byte, e core.Entry) []byte {
	if e.Cause != 0 || e.Resume != "" {
		value = append(appendNumbers(value, deferredMark, int64(e.Cause), int64(len(e.Resume))), e.Resume...)
	}
	value = appendNumbers(value, int64(e.Attempts), int64(e.Paused), int64(len(e.URL)))
	return append(append(value, e.URL...), e.Meta...)
}

// decodeEntry leaves out a Meta that is longer than maxMeta.
func decodeEntry(key, value []byte, maxMeta int) (core.Entry, error) {
	var cause, resumeLength, attempts, paused, urlLength int64
	var resume string
	if mark, width := binary.Varint(value); mark == deferredMark {
		rest, err := readNumbers(value[width:], &cause, &resumeLength)
		if err != nil || resumeLength < 0 || resumeLength > int64(len(rest)) {
			return core.Entry{}, errCorrupt
		}
		resume, value = string(rest[:resumeLength]), rest[resumeLength:]
	}
	rest, err := readNumbers(value, &attempts, &paused, &urlLength)
	if err != nil || len(key) < 16 || urlLength < 0 || urlLength > int64(len(rest)) {
		return core.Entry{}, errCorrupt
	}
	if len(rest)-int(urlLength) > maxMeta {
		rest = append(rest[:urlLength:urlLength], metaOnDisk...)
	}
	place, text := key[len(key)-16:], string(rest)
	return core.Entry{
		Ready: stamp.Time(int64(binary.BigEndian.Uint64(place))),
		ID:    core.EntryID(binary.BigEndian.Uint64(place[8:])),
		URL:   text[:urlLength], Meta: text[urlLength:],
		Attempts: int(attempts), Paused: time.Duration(paused), Cause: core.Cause(cause), Resume: resume,
	}, nil
}

func appendNumbers(value []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		value = binary.AppendVarint(value, n)
	}
	return value
}

func readNumbers(value []byte, numbers ...*int64) (rest []byte, err error) {
	for _, number := range numbers {
		n, width := binary.Varint(value)
		if width <= 0 {
			return nil, errCorrupt
		}
		*number, value = n, value[width:]
	}
	return value, nil
}
