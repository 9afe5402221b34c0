package scenario

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/bridgetest/record"
	"github.com/bridgectl/bridgectl/bridgetest/stage"
	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/internal/unit"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/transport/http"
)

// maxFaults bounds what times can make of one line.
const maxFaults = 10_000

// An Entry is a fault, with the keys and values that say what it does. Those that say when are left out.
type Entry struct {
	trial.Fault
	Action []*yaml.Node
}

// Undone reports whether the fault mends its own damage.
func (e Entry) Undone() bool { return e.Mend != nil || e.Answer != nil && !e.Answer.Lasting }

// A draft is a fault that is being read.
type draft struct {
	Entry
	verbs                 []string
	every, times          int
	after, until, lasting bool

	link    *stage.Link // that is slowed
	latency time.Duration
	rate    int
	branch  int
}

// instant are the actions that do harm even if they are undone at once.
var instant = []string{"stop", "kill", "cut", "run"}

func (p *parser) fault(n *yaml.Node) {
	f := &draft{times: 1}
	keys := yamlfile.Keys{
		"after": func(n *yaml.Node) { f.After, f.Arrived = p.progress(n, "sent", "received"); f.after = true },
		"until": func(n *yaml.Node) { f.Until, _ = p.progress(n, "sent"); f.until = true },
		"every": func(n *yaml.Node) { f.every, _ = p.progress(n, "sent") },
		"times": func(n *yaml.Node) { f.times = p.Count(n, 1) },
		"for":   func(n *yaml.Node) { f.For = p.Duration(n) },
	}
	describe := func(key string, read func(*yaml.Node)) {
		keys[key] = func(n *yaml.Node) {
			f.Action = append(f.Action, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, n)
			read(n)
		}
	}
	for verb, bind := range p.actions(f) {
		describe(verb, func(n *yaml.Node) {
			f.verbs, f.Name = append(f.verbs, verb), strings.TrimSpace(verb+" "+n.Value)
			bind(n)
		})
	}
	describe("restore", func(n *yaml.Node) { f.lasting = !p.Boolean(n) })
	describe("latency", func(n *yaml.Node) { f.latency = p.Duration(n) })
	describe("rate", func(n *yaml.Node) { f.rate = p.byteRate(n) })
	describe("branch", func(n *yaml.Node) { f.branch = p.Count(n, 1) })
	p.Mapping(n, keys)
	f.complete()
	switch {
	case len(f.verbs) != 1:
		p.Failf(n, "a fault has one of stop, kill, freeze, cut, stall, slow, lose_replies, answer and run")
	case (f.verbs[0] == "slow") != (f.latency > 0 || f.rate > 0):
		p.Failf(n, `slow goes with latency, rate or both, as in "latency: 200ms" and "rate: 64KiB"`)
	case f.branch > 0 && f.verbs[0] != "answer":
		p.Failf(n, "branch goes only with answer")
	case !f.after && f.every == 0:
		p.Failf(n, `a fault says when it begins, as in "after: 1000 sent"`)
	case (f.every > 0) != (f.times > 1):
		p.Failf(n, `every and times go together, as in "every: 500 sent" and "times: 20"`)
	case f.until && f.Until <= f.After:
		p.Failf(n, "until counts from the start of the run, so it must be above after")
	case f.Until == 0 && f.For == 0 && !f.lasting && !slices.Contains(instant, f.verbs[0]):
		p.Failf(n, "this fault would end as it begins; give it until or for")
	case len(p.faults)+f.times > maxFaults:
		p.Failf(n, "there are more than %d faults", maxFaults)
	default:
		p.repeat(n, f.Entry, f.every, f.times)
	}
}

// actions says how to read each action into a fault.
func (p *parser) actions(f *draft) yamlfile.Keys {
	return yamlfile.Keys{
		"stop":         func(n *yaml.Node) { proc := p.processNamed(n); f.Break, f.Mend = proc.Stop, proc.Restart },
		"kill":         func(n *yaml.Node) { proc := p.processNamed(n); f.Break, f.Mend = proc.Kill, proc.Restart },
		"freeze":       func(n *yaml.Node) { proc := p.processNamed(n); f.Break, f.Mend = proc.Freeze, proc.Thaw },
		"cut":          func(n *yaml.Node) { link := p.linkNamed(n); f.Break, f.Mend = link.Cut, link.Restore },
		"stall":        func(n *yaml.Node) { link := p.linkNamed(n); f.Break, f.Mend = link.Stall, link.Restore },
		"lose_replies": func(n *yaml.Node) { link := p.linkNamed(n); f.Break, f.Mend = link.LoseReplies, link.Restore },
		"slow":         func(n *yaml.Node) { f.link = p.linkNamed(n) },
		"answer":       func(n *yaml.Node) { f.Answer = &trial.Answer{Answer: p.answer(n)} },
		"run": func(n *yaml.Node) {
			proc := p.newProcess()
			proc.Name, proc.Command, proc.Log = "the command", p.command(n), filepath.Join(p.Work, "faults.run.log")
			f.Break = proc.Run
			if proc.Command != nil {
				f.Name = "run " + filepath.Base(proc.Command[0])
			}
		},
	}
}

// complete fills in what depends on several keys.
func (f *draft) complete() {
	if !f.after {
		f.After = f.every
	}
	if f.link != nil {
		f.Mend = f.link.Restore
		f.Break = func(context.Context) error {
			f.link.Slow(f.latency, f.rate)
			return nil
		}
	}
	if f.Answer != nil {
		f.Answer.Branch, f.Answer.Lasting = f.branch, f.lasting
	}
	if f.branch > 0 {
		f.Name += fmt.Sprint(" branch ", f.branch)
	}
	if f.lasting {
		f.Mend = nil
	}
}

// answer reads a status, a delay, or "503 after 2s".
func (p *parser) answer(n *yaml.Node) record.Answer {
	return yamlfile.Scalar(p.Parser, n, `a status from 200 to 599, a delay such as 2s, or both, as in "503 after 2s"`, func(text string) (record.Answer, bool) {
		if delay, ok := unit.Duration(text); ok {
			return record.Answer{Delay: delay}, true
		}
		first, second, delayed := strings.Cut(text, " after ")
		status, isStatus := unit.Count(first, 200, 599)
		delay, isDelay := unit.Duration(second)
		return record.Answer{Status: http.Status(status), Delay: delay}, isStatus && isDelay == delayed
	})
}

func (p *parser) byteRate(n *yaml.Node) int {
	return yamlfile.Scalar(p.Parser, n, "a number of bytes a second, such as 64KiB", func(text string) (int, bool) {
		return unit.Size(strings.TrimSuffix(text, "/s"), 1, unit.MaxSize)
	})
}

// repeat puts a fault and its repetitions in their places, so that series can interleave.
func (p *parser) repeat(n *yaml.Node, f Entry, every, times int) {
	for range times {
		i := slices.IndexFunc(p.faults, func(other Entry) bool { return other.After > f.After })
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
