package routefile

import (
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/unit"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
)

// steps reads a list of steps. It adds the breakers that guard all that follows them to
// forTargets, which is nil for a list that does not end at the targets.
func (p *parser) steps(items []*yaml.Node, forTargets *[]steps.Breaker) (made []runtime.Step) {
	add := func(step runtime.Step) { made = append(made, p.discreet(step)) }
	for len(items) > 0 {
		item := items[0]
		items = items[1:]
		if item.Kind == yaml.ScalarNode && item.Value == "stop" {
			add(steps.Stop)
			continue
		}
		if item.Kind == yaml.MappingNode && len(item.Content) != 2 || yamlfile.IsNull(item) {
			p.Failf(item, "a step has one key; start each step with its own dash")
			continue
		}
		p.Mapping(item, yamlfile.Keys{
			"filter":    func(n *yaml.Node) { add(steps.Filter(p.condition(n))) },
			"transform": func(n *yaml.Node) { add(steps.Transform(p.expression(n))) },
			"set_subject": func(n *yaml.Node) {
				p.setsSubject = true
				add(steps.SetSubject(p.computed(n)))
			},
			"delay":    func(n *yaml.Node) { add(steps.Delay(p.opts.Clock, p.Duration(n))) },
			"throttle": func(n *yaml.Node) { add(p.throttle(n)) },
			"set_header": func(n *yaml.Node) {
				set := p.Members(n, func(name, value *yaml.Node) { add(steps.SetHeader(p.Filled(name), p.computed(value))) })
				if set != nil && len(set) == 0 {
					p.Failf(n, "there is no header to set")
				}
			},
			"remove_header": func(n *yaml.Node) {
				names := p.List(n)
				if names == nil {
					p.Failf(n, "there is no header to remove")
				}
				for _, name := range names {
					add(steps.RemoveHeader(p.Filled(name)))
				}
			},
			"stop": func(n *yaml.Node) {
				if yamlfile.IsNull(n) || n.Kind == yaml.MappingNode && len(n.Content) == 0 {
					add(steps.Stop)
				} else {
					add(steps.StopIf(p.condition(n)))
				}
			},
			"circuit_breaker": func(n *yaml.Node) { add(p.breaker(n, &items, forTargets)) },
		})
	}
	return made
}

// computed reads a text, or {expr: EXPRESSION}.
func (p *parser) computed(n *yaml.Node) (text steps.Text) {
	if n.Kind != yaml.MappingNode {
		return steps.Literal(p.Text(n))
	}
	p.Mapping(n, yamlfile.Keys{"expr": func(n *yaml.Node) { text = p.expression(n).Text }}, "expr")
	return text
}

// throttle reads a rate such as 100/s or 5/10m. A bare number is per second.
func (p *parser) throttle(n *yaml.Node) runtime.Step {
	period := time.Second
	count := yamlfile.Scalar(p.Parser, n, "a rate such as 100/s or 5/10m", func(text string) (int, bool) {
		number, per, divided := strings.Cut(strings.ReplaceAll(text, " ", ""), "/")
		count, ok := unit.Count(number, 1, unit.Unbounded)
		if !ok || !divided {
			return count, ok
		}
		period, ok = unit.Duration(per)
		if !ok && !strings.ContainsAny(per, "0123456789") {
			period, ok = unit.Duration("1" + per)
		}
		return count, ok
	})
	return steps.Throttle(p.opts.Clock, count, period)
}

// breaker guards its own steps or, without any, takes all that follow it, and the targets.
func (p *parser) breaker(n *yaml.Node, following *[]*yaml.Node, forTargets *[]steps.Breaker) runtime.Step {
	var (
		b       steps.Breaker
		guarded []*yaml.Node
		own     bool
	)
	p.Mapping(n, yamlfile.Keys{
		"failures": func(n *yaml.Node) { b.Failures = p.Count(n, 1) },
		"open_for": func(n *yaml.Node) { b.OpenFor = p.Duration(n) },
		"reject":   func(n *yaml.Node) { b.Reject = p.Boolean(n) },
		"steps":    func(n *yaml.Node) { guarded, own = p.List(n), true },
	})
	if own {
		forTargets = nil
	} else {
		guarded, *following = *following, nil
	}
	if forTargets != nil {
		*forTargets = append(*forTargets, b)
	} else if len(guarded) == 0 {
		p.Failf(n, "a circuit breaker guards its steps, or those after it, and this one has none")
	}
	return steps.CircuitBreaker(p.opts.Clock, b, p.steps(guarded, forTargets)...)
}
