package routefile

import "github.com/bridgectl/bridgectl/transport"

// A Position is where a source keeps a route's backlog: a session, a queue of
// its own, or an offset.
type Position struct {
	Route string
	// Name is what it is kept under: the route's key position, or else its ID.
	Name   string
	Source transport.Address
	// Fresh says that the route is meant to leave other names' backlogs where they are.
	Fresh bool
}

func (f *File) addPosition(p Position, source transport.Receiver) {
	if can := transport.CapabilitiesOf(source); can.KeepsBacklog {
		p.Source = can.Address
		f.Positions = append(f.Positions, p)
	}
}
