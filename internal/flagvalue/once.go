package flagvalue

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// Repeated fails if the arguments give a second value to a flag that takes one, which would
// silently replace the first. It sets no flag, and leaves other mistakes to the parse that does.
func Repeated(flags *pflag.FlagSet, args []string) (repeat error) {
	seen := map[string]bool{}
	_ = flags.ParseAll(args, func(f *pflag.Flag, _ string) error {
		if seen[f.Name] && takesOneValue(f) {
			// The values are left out, since a URL may hold a password.
			repeat = fmt.Errorf("--%s is given twice, and takes one value", f.Name)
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
