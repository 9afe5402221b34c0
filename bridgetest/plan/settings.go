package plan

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/transport/open"
)

// settings lets a scenario set each flag that the command line has not.
func settings(flags *pflag.FlagSet) map[string]scenario.Setting {
	all := map[string]scenario.Setting{}
	flags.VisitAll(func(f *pflag.Flag) {
		_, repeats := f.Value.(pflag.SliceValue)
		all[strings.ReplaceAll(f.Name, "-", "_")] = scenario.Setting{Repeats: repeats, Path: f.Name == "from", Set: func(value string) error {
			if f.Changed {
				return nil
			}
			return set(f, value)
		}}
	})
	return all
}

// set checks what the flag itself does not, so that the error has its line.
func set(f *pflag.Flag, value string) (err error) {
	switch {
	case f.Name == "send":
		_, err = open.Sender(value, open.Options{Ephemeral: true})
	case f.Value.Type() == "bool" && f.Value.Set(value) != nil:
		return errors.New("want true or false")
	}
	return cmp.Or(err, f.Value.Set(value))
}
