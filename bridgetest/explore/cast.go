package explore

import (
	"runtime"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/bridgetest/stage"
)

// A cast is what an exploration has to work with.
type cast struct {
	written schedule // the scenario's own
	kinds   []*kind
	spared  []string // the processes and links that are left alone
	// mostMessages fit in the window, so no queue overflows however a fault falls.
	mostMessages int
	timeout      time.Duration
}

// A kind is an action on one process, link or receiver.
type kind struct {
	name   string
	action []*yaml.Node // keys and values
	// unconfirms says that it can lose the confirmation of a message that was delivered.
	// A bridge must then send that again, so a duplicate is no fault of its own.
	unconfirms bool
}

func newKind(unconfirms bool, keysAndValues ...string) *kind {
	k := &kind{name: strings.Join(keysAndValues, " "), unconfirms: unconfirms}
	for _, text := range keysAndValues {
		k.action = append(k.action, scalar(text))
	}
	return k
}

// kindsOf lists the kinds of fault, those that find the most first. No status blames the message
// for good. Each receiver is given as the key and value that pick it, if it needs any.
func kindsOf(processes, links []string, receivers [][]string) (kinds []*kind) {
	add := func(targets []string, unconfirms bool, verb string, details ...string) {
		for _, target := range targets {
			kinds = append(kinds, newKind(unconfirms, append([]string{verb, target}, details...)...))
		}
	}
	for _, where := range receivers {
		add([]string{"503"}, false, "answer", where...)
	}
	add(processes, true, "kill")
	add(links, true, "cut")
	add(links, true, "lose_replies")
	if runtime.GOOS != "windows" {
		add(processes, false, "stop")
		add(processes, false, "freeze")
	}
	add(links, false, "stall")
	add(links, false, "slow", "latency", "100ms")
	add(links, false, "slow", "rate", "16KiB")
	for _, where := range receivers {
		add([]string{"500", "429", "200ms"}, false, "answer", where...)
	}
	return kinds
}

// A role is what a survey has seen a process do.
type role int

const (
	unknown role = iota
	// An entrance serves an HTTP send, so what it accepts it has promised to deliver.
	entrance
	// A server is a broker of the tester's, or the far end of a link. It may keep nothing on disk.
	server
)

// bridges picks the processes that may be hurt. A scenario's own word comes first.
func bridges(s *scenario.Scenario, roles map[*stage.Process]role, self string) (hurt, spared []string) {
	var last *stage.Process // nothing that starts later can depend on it
	for _, p := range s.Stage.Processes {
		if roles[p] != server {
			last = p
		}
	}
	for _, p := range s.Stage.Processes {
		may, said := s.Explore[p.Name]
		if !said {
			ours := len(p.Command) > 1 && (p.Command[0] == self || p.Command[0] == "bridgectl") && p.Command[1] == "run"
			killed := slices.ContainsFunc(s.Entries, func(e scenario.Entry) bool { return e.Name == "kill "+p.Name && e.Undone() })
			may = p == last || roles[p] == entrance || ours || killed
		}
		if may {
			hurt = append(hurt, p.Name)
		} else {
			spared = append(spared, p.Name)
		}
	}
	return hurt, spared
}
