package settings

import (
	"slices"

	"github.com/alecthomas/kong"
)

// Tailor leaves each command that embeds [Settings] only the flags of its place,
// which its "place" tag names, and shows the defaults that hold there.
func Tailor() kong.Option {
	return kong.PostBuild(func(k *kong.Kong) error {
		for _, command := range k.Model.Leaves(false) {
			place := Place(command.Tag.Get("place"))
			command.Flags = slices.DeleteFunc(command.Flags, func(flag *kong.Flag) bool { return !place.Has(flag.Tag.Get("in")) })
			for _, flag := range command.Flags {
				if place != Fetch && flag.Tag.Has("flow") {
					flag.Default = flag.Tag.Get("flow")
				}
			}
		}
		return nil
	})
}

// Resolve returns the settings of a place: its defaults, under the flags that
// the command line gave and that were parsed into flagged.
func Resolve(place Place, line *kong.Context, flagged Settings) (Settings, error) {
	s, err := Defaults(place)
	if err != nil {
		return s, err
	}
	given := flagged.fields(place)
	for i, f := range s.fields(place) {
		if slices.ContainsFunc(line.Path, func(step *kong.Path) bool { return step.Flag != nil && step.Flag.Name == f.name }) {
			f.value.Set(given[i].value)
		}
	}
	return s, s.Check(place)
}
