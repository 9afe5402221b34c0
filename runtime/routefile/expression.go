package routefile

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
)

// discreet keeps the values read from the environment out of a step's errors.
func (p *parser) discreet(step runtime.Step) runtime.Step {
	censor := p.Censor()
	if censor == nil {
		return step
	}
	return func(ctx context.Context, e *transport.Envelope) error {
		err := step(ctx, e)
		if errors.Is(err, steps.ErrExpression) {
			return reworded{err, censor(err.Error())}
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

func compile[T any](p *parser, n *yaml.Node, with func(string) (*T, error)) *T {
	before := p.Faults()
	p.Filled(n)
	if p.Faults() > before {
		return nil
	}
	x, err := with(p.Expand(n, inExpression))
	if err != nil && yamlfile.UsesEnvironment(n.Value) {
		// The compiler's message may quote any part of a value, so it is given none.
		if _, err = with(p.Expand(n, func(_, _, _ string) string { return "0" })); err == nil {
			err = errors.New("the expression is not valid with its values from the environment; one that is a text needs quotes around it")
		}
	}
	p.Check(n, err)
	return x
}

// openString matches the start of an expression that ends within ' or " quotes.
var openString = regexp.MustCompile(`(?s)^(?:[^"'\x60]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\x60[^\x60]*\x60)*(?:(")(?:[^"\\]|\\.)*|(')(?:[^'\\]|\\.)*)$`)

// inExpression escapes a value within quotes, so it may hold any character.
func inExpression(before, _, value string) string {
	m := openString.FindStringSubmatch(before)
	if m == nil {
		return value
	}
	mark := m[1] + m[2]
	return strings.NewReplacer(`\`, `\\`, mark, `\`+mark, "\n", `\n`, "\r", `\r`).Replace(value)
}
