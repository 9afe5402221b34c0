package routefile

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
)

func (p *parser) steps(items []*yaml.Node) (made []runtime.Step) {
	add := func(step runtime.Step) { made = append(made, p.discreet(step)) }
	for len(items) > 0 {
		item := items[0]
		if items = items[1:]; item.Kind == yaml.ScalarNode && item.Value == "stop" {
			add(steps.Stop)
			continue
		}
		if item.Kind == yaml.MappingNode && len(item.Content) != 2 || isNull(item) {
			p.failf(item, "a step has one key; start each step with its own dash")
			continue
		}
		p.mapping(item, keys{
			"filter":    func(n *yaml.Node) { add(steps.Filter(p.condition(n))) },
			"transform": func(n *yaml.Node) { add(steps.Transform(p.expression(n))) },
			"set_subject": func(n *yaml.Node) {
				p.setsSubject = true
				add(steps.SetSubject(p.computed(n)))
			},
			"delay":    func(n *yaml.Node) { add(steps.Delay(p.opts.Clock, p.duration(n))) },
			"throttle": func(n *yaml.Node) { add(p.throttle(n)) },
			"set_header": func(n *yaml.Node) {
				set := p.members(n, func(name, value *yaml.Node) { add(steps.SetHeader(p.filled(name), p.computed(value))) })
				if set != nil && len(set) == 0 {
					p.failf(n, "there is no header to set")
				}
			},
			"remove_header": func(n *yaml.Node) {
				names := p.list(n)
				if names == nil {
					p.failf(n, "there is no header to remove")
				}
				for _, name := range names {
					add(steps.RemoveHeader(p.filled(name)))
				}
			},
			"stop": func(n *yaml.Node) {
				if isNull(n) || n.Kind == yaml.MappingNode && len(n.Content) == 0 {
					add(steps.Stop)
				} else {
					add(steps.StopIf(p.condition(n)))
				}
			},
			"circuit_breaker": func(n *yaml.Node) { add(p.breaker(n, &items)) },
		})
	}
	return made
}

// discreet keeps the values read from the environment out of a step's errors.
func (p *parser) discreet(step runtime.Step) runtime.Step {
	known := p.secrets
	if len(known) == 0 {
		return step
	}
	return func(ctx context.Context, e *transport.Envelope) error {
		err := step(ctx, e)
		if errors.Is(err, steps.ErrExpression) {
			return reworded{err, known.hide("", err.Error())}
		}
		return err
	}
}

type reworded struct {
	error
	text string
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.error }

func (p *parser) expression(n *yaml.Node) *steps.Expr { return compile(p, n, steps.Compile) }

func (p *parser) condition(n *yaml.Node) *steps.Condition {
	return compile(p, n, steps.CompileCondition)
}

func compile[T steps.Expr | steps.Condition](p *parser, n *yaml.Node, with func(string) (*T, error)) *T {
	before := len(p.errs)
	if p.filled(n); len(p.errs) > before {
		return nil
	}
	x, err := with(p.expand(n, inExpression))
	if err != nil && usesEnvironment(n.Value) {
		// The compiler's message may quote any part of a value, so it is given none.
		if _, err = with(p.expand(n, func(_, _, _ string) string { return "0" })); err == nil {
			err = errors.New("the expression is not valid with its values from the environment; one that is a text needs quotes around it")
		}
	}
	p.check(n, err)
	return x
}

// computed reads a text, or {expr: EXPRESSION}.
func (p *parser) computed(n *yaml.Node) (text steps.Text) {
	if n.Kind != yaml.MappingNode {
		return steps.Literal(p.text(n))
	}
	p.mapping(n, keys{"expr": func(n *yaml.Node) { text = p.expression(n).Text }}, "expr")
	return text
}

// throttle reads a rate such as 100/s or 5/10m. A bare number is per second.
func (p *parser) throttle(n *yaml.Node) runtime.Step {
	period := time.Second
	count := scalar(p, n, "a rate such as 100/s or 5/10m", func(text string) (int, bool) {
		number, per, divided := strings.Cut(strings.ReplaceAll(text, " ", ""), "/")
		count, err := strconv.Atoi(number)
		if divided && err == nil {
			if period, err = time.ParseDuration(per); err != nil {
				period, err = time.ParseDuration("1" + per)
			}
		}
		return count, err == nil && count > 0 && period > 0
	})
	return steps.Throttle(p.opts.Clock, count, period)
}

// breaker guards its own steps or, without any, takes all that follow it.
func (p *parser) breaker(n *yaml.Node, following *[]*yaml.Node) runtime.Step {
	var (
		b       steps.Breaker
		guarded []*yaml.Node
		own     bool
	)
	p.mapping(n, keys{
		"failures": func(n *yaml.Node) { b.Failures = p.count(n, 1) },
		"open_for": func(n *yaml.Node) { b.OpenFor = p.duration(n) },
		"reject":   func(n *yaml.Node) { b.Reject = p.boolean(n) },
		"steps":    func(n *yaml.Node) { guarded, own = p.list(n), true },
	})
	if !own {
		guarded, *following = *following, nil
	}
	if len(guarded) == 0 {
		p.failf(n, "a circuit breaker guards its steps, or those after it, and this one has none")
	}
	return steps.CircuitBreaker(p.opts.Clock, b, p.steps(guarded)...)
}
