package scenario

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/bridgetest/stage"
	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/internal/unit"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
)

// maxFaults bounds what times can make of one line.
const maxFaults = 10_000

func (p *parser) fault(n *yaml.Node) {
	var (
		f                     trial.Fault
		actions, every, times = 0, 0, 1
		after, until, lasting bool
	)
	action := func(verb string, bind func(*yaml.Node)) func(*yaml.Node) {
		return func(n *yaml.Node) {
			actions, f.Name = actions+1, strings.TrimSpace(verb+" "+n.Value)
			bind(n)
		}
	}
	p.Mapping(n, yamlfile.Keys{
		"stop":   action("stop", func(n *yaml.Node) { proc := p.processNamed(n); f.Break, f.Mend = proc.Stop, proc.Restart }),
		"kill":   action("kill", func(n *yaml.Node) { proc := p.processNamed(n); f.Break, f.Mend = proc.Kill, proc.Restart }),
		"freeze": action("freeze", func(n *yaml.Node) { proc := p.processNamed(n); f.Break, f.Mend = proc.Freeze, proc.Thaw }),
		"cut":    action("cut", func(n *yaml.Node) { link := p.linkNamed(n); f.Break, f.Mend = link.Cut, link.Restore }),
		"stall":  action("stall", func(n *yaml.Node) { link := p.linkNamed(n); f.Break, f.Mend = link.Stall, link.Restore }),
		"run": action("run", func(n *yaml.Node) {
			proc := p.newProcess()
			proc.Name, proc.Command, proc.Log = "the command", p.command(n), filepath.Join(p.Work, "faults.run.log")
			f.Break = proc.Run
			if proc.Command != nil {
				f.Name = "run " + filepath.Base(proc.Command[0])
			}
		}),
		"after":   func(n *yaml.Node) { f.After, f.Arrived = p.progress(n, "sent", "received"); after = true },
		"until":   func(n *yaml.Node) { f.Until, _ = p.progress(n, "sent"); until = true },
		"every":   func(n *yaml.Node) { every, _ = p.progress(n, "sent") },
		"times":   func(n *yaml.Node) { times = p.Count(n, 1) },
		"for":     func(n *yaml.Node) { f.For = p.Duration(n) },
		"restore": func(n *yaml.Node) { lasting = !p.Boolean(n) },
	})
	if !after {
		f.After = every
	}
	if lasting {
		f.Mend = nil
	}
	switch {
	case actions != 1:
		p.Failf(n, "a fault has one of stop, kill, freeze, cut, stall and run")
	case !after && every == 0:
		p.Failf(n, `a fault says when it begins, as in "after: 1000 sent"`)
	case (every > 0) != (times > 1):
		p.Failf(n, `every and times go together, as in "every: 500 sent" and "times: 20"`)
	case until && f.Until <= f.After:
		p.Failf(n, "until counts from the start of the run, so it must be above after")
	case f.Until == 0 && f.For == 0 && !lasting && (strings.HasPrefix(f.Name, "stall") || strings.HasPrefix(f.Name, "freeze")):
		p.Failf(n, "this fault would end as it begins; give it until or for")
	case len(p.faults)+times > maxFaults:
		p.Failf(n, "there are more than %d faults", maxFaults)
	default:
		p.repeat(n, f, every, times)
	}
}

// repeat puts a fault and its repetitions in their places, so that series can interleave.
func (p *parser) repeat(n *yaml.Node, f trial.Fault, every, times int) {
	for range times {
		i := slices.IndexFunc(p.faults, func(other trial.Fault) bool { return other.After > f.After })
		if i < 0 {
			i = len(p.faults)
		}
		if i > 0 && p.faults[i-1].Until > f.After || i < len(p.faults) && f.Until > p.faults[i].After {
			p.Failf(n, "the fault after %d sent overlaps another; one must end before the next begins", f.After)
			return
		}
		p.faults = slices.Insert(p.faults, i, f)
		f.After += every
		if f.Until > 0 {
			f.Until += every
		}
	}
}

// progress reads "1,000 sent", or a bare number of sent messages.
func (p *parser) progress(n *yaml.Node, words ...string) (count int, received bool) {
	count = yamlfile.Scalar(p.Parser, n, fmt.Sprintf("a number of messages %s, such as 1000 sent", strings.Join(words, " or ")), func(text string) (int, bool) {
		number, word, _ := strings.Cut(text, " ")
		word = strings.TrimSpace(word)
		count, ok := unit.Count(number, 0, unit.Unbounded)
		received = word == "received"
		return count, ok && (word == "" || slices.Contains(words, word))
	})
	return count, received
}

func (p *parser) processNamed(n *yaml.Node) *stage.Process {
	return find(p, n, "process", p.stage.Processes, func(proc *stage.Process) string { return proc.Name })
}

func (p *parser) linkNamed(n *yaml.Node) *stage.Link {
	return find(p, n, "link", p.stage.Links, func(l *stage.Link) string { return l.Name })
}

func find[T any](p *parser, n *yaml.Node, kind string, all []*T, nameOf func(*T) string) *T {
	name := p.Text(n)
	i := slices.IndexFunc(all, func(one *T) bool { return nameOf(one) == name })
	if i < 0 {
		p.Failf(n, "no %s is named %q", kind, name)
		return nil
	}
	return all[i]
}
