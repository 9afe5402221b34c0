package runtime

import (
	"fmt"
	"slices"
	"strings"
)

// A Level says how ready a runtime is. Each level includes those below it, and
// holds only for as long as its condition does.
type Level int

// The levels of readiness.
const (
	Down       Level = iota // the process does not answer
	Live                    // the process answers
	Running                 // the runtime is started
	Connected               // every session is connected
	Subscribed              // every subscription is granted
	Full                    // every route and its receiver take messages
)

var levelNames = []string{"down", "live", "running", "connected", "subscribed", "full"}

func (l Level) String() string { return levelNames[l] }

// MarshalText returns the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads the name of a level that a process can answer with: any but down.
func (l *Level) UnmarshalText(name []byte) error {
	level := Level(slices.Index(levelNames, string(name)))
	if level < Live {
		return fmt.Errorf("unknown level %q: want one of %s", name, strings.Join(levelNames[Live:], ", "))
	}
	*l = level
	return nil
}
