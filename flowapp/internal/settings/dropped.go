package settings

import (
	"maps"
	"slices"

	"github.com/kballard/go-shellquote"
)

// Dropped is what a run with input lacks of the last run's settings.
type Dropped struct {
	// Flags spell them, without the values that a folder never stores.
	Flags []string
	// Checks names those of them without which a body is kept that would have been refused.
	Checks []string
}

// Drops returns what s neither chooses nor names in Forget, of an earlier run's
// [Settings.Stored] or nil. Only a mistake in Forget is an error: a run with input
// does not depend on what is stored.
func (s Settings) Drops(text []byte) (d Dropped, _ error) {
	last, err := readStored(text)
	if err != nil {
		last = stored{}
	}
	if last, err = s.leftOf(last); err != nil {
		return d, err
	}
	for _, name := range slices.Sorted(maps.Keys(last.Values)) {
		scratch := s
		args, err := scratch.take(name, last.Values[name])
		if err != nil {
			args = []string{"--" + name}
		}
		if len(args) == 0 {
			continue
		}
		d.Flags = append(d.Flags, shellquote.Join(args...))
		if f, _ := s.field(Fetch, name); f.has("check") {
			d.Checks = append(d.Checks, name)
		}
	}
	for _, header := range last.Headers {
		d.Flags = append(d.Flags, shellquote.Join("--"+headerSetting, header))
	}
	secrets, _ := last.secrets()
	d.Flags = append(d.Flags, secrets...)
	return d, nil
}
