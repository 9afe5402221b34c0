package app

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// refuseRepeats fails if the arguments give a second value to a flag that takes
// one, which would silently replace the first. It sets no flag.
func refuseRepeats(root *cobra.Command, args []string) (repeat error) {
	cmd, rest, err := root.Find(args)
	if err != nil {
		return nil // running the command will say so
	}
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.AddFlagSet(cmd.LocalFlags())
	flags.AddFlagSet(cmd.InheritedFlags())

	seen := map[string]bool{}
	// Running the command will report any other mistake.
	_ = flags.ParseAll(rest, func(f *pflag.Flag, _ string) error {
		if seen[f.Name] && takesOneValue(f) {
			// The values are left out, since a URL may hold a password.
			repeat = fmt.Errorf("--%s is given twice, and takes one value; see %s --help", f.Name, cmd.CommandPath())
		}
		seen[f.Name] = true
		return repeat
	})
	return repeat
}

// takesOneValue holds unless the flag is a switch or a list, or its help says "(repeatable)".
func takesOneValue(f *pflag.Flag) bool {
	_, isList := f.Value.(pflag.SliceValue)
	isSwitch := f.NoOptDefVal != ""
	return !isList && !isSwitch && !strings.Contains(f.Usage, "(repeatable)")
}
