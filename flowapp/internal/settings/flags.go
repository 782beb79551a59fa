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

// given reports whether the command line has the named flag.
func given(line *kong.Context, name string) bool {
	return slices.ContainsFunc(line.Path, func(step *kong.Path) bool { return step.Flag != nil && step.Flag.Name == name })
}
