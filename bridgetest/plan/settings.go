package plan

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/transport/open"
)

// settings lets a scenario in a folder set each flag that the command line has not.
func settings(flags *pflag.FlagSet, dir string) map[string]scenario.Setting {
	all := map[string]scenario.Setting{}
	flags.VisitAll(func(f *pflag.Flag) {
		_, repeats := f.Value.(pflag.SliceValue)
		all[strings.ReplaceAll(f.Name, "-", "_")] = scenario.Setting{Repeats: repeats, Set: func(value string) error {
			if f.Changed {
				return nil
			}
			return set(f, value, dir)
		}}
	})
	return all
}

// set checks what the flag itself does not, so that the error has its line.
func set(f *pflag.Flag, value, dir string) (err error) {
	switch {
	case f.Name == "send":
		_, err = open.Sender(value, open.Options{})
	case f.Name == "receive":
		_, err = open.Receiver(value, open.Options{})
	case f.Name == "from" && value != "-" && !filepath.IsAbs(value):
		value = filepath.Join(dir, value)
	case f.Value.Type() == "bool" && f.Value.Set(value) != nil:
		return errors.New("want true or false")
	}
	return cmp.Or(err, f.Value.Set(value))
}
