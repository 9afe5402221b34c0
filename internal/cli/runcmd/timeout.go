package runcmd

import (
	"errors"
	"time"
)

// A positiveDuration is a flag's value. In no time, even a healthy bridge would fail.
type positiveDuration time.Duration

func (d *positiveDuration) String() string { return time.Duration(*d).String() }
func (*positiveDuration) Type() string     { return "duration" }

func (d *positiveDuration) Set(text string) error {
	value, err := time.ParseDuration(text)
	if err != nil || value <= 0 {
		return errors.New("want a duration above zero, such as 30s")
	}
	*d = positiveDuration(value)
	return nil
}
