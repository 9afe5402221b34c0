// Package expr is the one expression language, which route files and the
// verifier's expectations share.
package expr

import (
	"errors"
	"fmt"
	"maps"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/bridgectl/bridgectl/transport"
)

// ErrExpression is wrapped by the error of an expression that fails on a message.
var ErrExpression = errors.New("expression")

// A value is whatever JSON or an expression can give.
type value = any

// scope is what an expression can name.
type scope struct {
	ID      string            `expr:"id"`
	Subject string            `expr:"subject"`
	Headers map[string]string `expr:"headers"`
	Payload value             `expr:"payload"`
	Text    string            `expr:"text"`
}

// An Expr is an expression in expr-lang over a message's id, subject, headers,
// payload (parsed as JSON) and text (the payload as it is). Both are unzipped if the
// message's content encoding is gzip.
//
// A number that is passed on keeps its spelling. Comparisons are exact, and so
// are +, -, * and % on integers of any size.
type Expr struct {
	program *vm.Program
	names   names
}

// A Condition is an expression that is true or false.
type Condition struct{ x *Expr }

// Compile checks an expression.
func Compile(source string) (*Expr, error) { return compile(source) }

// CompileCondition checks an expression, and that it can be true or false.
func CompileCondition(source string) (*Condition, error) {
	x, err := compile(source, expr.AsBool())
	if err != nil {
		return nil, err
	}
	return &Condition{x}, nil
}

func compile(source string, options ...expr.Option) (*Expr, error) {
	x := &Expr{names: names{}}
	// fromJSON would round integers; payload is there in its place.
	options = append(options, expr.Env(scope{}), expr.DisableBuiltin("fromJSON"), merge)
	// The source is checked as it is written, since rewriting it loses types.
	_, err := expr.Compile(source, append(options, expr.Patch(x.names))...)
	if err == nil {
		x.program, err = expr.Compile(source, append(options, rewritten(source)...)...)
	}
	if err != nil {
		return nil, brief(err)
	}
	return x, nil
}

// Uses reports whether the expression names a part of the message, such as
// subject, or calls a built-in function, such as now.
func (x *Expr) Uses(name string) bool { return x.names[name] }

// Uses is as for an [Expr].
func (c *Condition) Uses(name string) bool { return c.x.Uses(name) }

// names collects the names that an expression uses.
type names map[string]bool

func (n names) Visit(node *ast.Node) {
	switch node := (*node).(type) {
	case *ast.IdentifierNode:
		n[node.Value] = true
	case *ast.BuiltinNode:
		n[node.Name] = true
	}
}

var merge = expr.Function("merge", func(objects ...value) (value, error) {
	merged := map[string]value{}
	for _, object := range objects {
		members, ok := object.(map[string]value)
		if !ok {
			return nil, errors.New("merge takes only objects")
		}
		maps.Copy(merged, members)
	}
	return merged, nil
})

// brief leaves out the excerpt of the source, which may hold a secret.
func brief(err error) error {
	if e, ok := errors.AsType[*file.Error](err); ok {
		return fmt.Errorf("%w: %s (column %d)", ErrExpression, e.Message, e.Column+1)
	}
	return fmt.Errorf("%w: %w", ErrExpression, err)
}

func (x *Expr) eval(e *transport.Envelope) (result value, err error) {
	s := scope{ID: e.ID, Subject: e.Subject, Headers: e.Headers}
	needsText := x.names["text"] || x.names["$env"]
	needsJSON := x.names["payload"] || x.names["$env"]
	payload := e.Payload
	if (needsText || needsJSON) && isGzipped(e) {
		unzipping <- struct{}{}
		defer func() { <-unzipping }()
		if payload, err = unzip(payload); err != nil {
			return nil, brief(fmt.Errorf("cannot unzip the payload: %w", err))
		}
	}
	if needsText {
		s.Text = string(payload)
	}
	if needsJSON {
		if s.Payload, err = decode(payload); err != nil {
			return nil, brief(fmt.Errorf("the payload is not JSON: %w", err))
		}
	}
	if result, err = expr.Run(x.program, s); err != nil {
		return nil, brief(err)
	}
	return result, nil
}

// Text evaluates the expression: to a string as it is, and to anything else as JSON.
func (x *Expr) Text(e *transport.Envelope) (string, error) {
	result, err := x.eval(e)
	if text, ok := result.(string); ok || err != nil {
		return text, err
	}
	if result == nil {
		return "", brief(errors.New("it has no value for this message"))
	}
	text, err := encode(result)
	if err != nil {
		return "", brief(err)
	}
	return text, nil
}

// Holds evaluates the condition.
func (c *Condition) Holds(e *transport.Envelope) (bool, error) {
	result, err := c.x.eval(e)
	holds, ok := result.(bool)
	if err == nil && !ok {
		err = brief(errors.New("it is neither true nor false for this message"))
	}
	return holds, err
}
