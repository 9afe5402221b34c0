package flagvalue

import (
	"errors"
	"time"

	"github.com/bridgectl/bridgectl/internal/unit"
)

// A Duration is the value of a flag that must be above zero.
type Duration time.Duration

// String is empty for a flag that has no default, so that help shows none.
func (d *Duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

// Type names the value in help.
func (*Duration) Type() string { return "DURATION" }

// Set parses the flag.
func (d *Duration) Set(text string) error {
	value, ok := unit.Duration(text)
	if !ok {
		return errors.New("want a duration above zero, such as 30s")
	}
	*d = Duration(value)
	return nil
}
