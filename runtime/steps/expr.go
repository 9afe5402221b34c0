package steps

import "github.com/bridgectl/bridgectl/internal/expr"

// ErrExpression is wrapped by the error of an expression that fails on a message.
var ErrExpression = expr.ErrExpression

// An Expr is an expression in expr-lang over a message's id, subject, headers,
// payload and text. Its method Text evaluates it for a message: to a string as
// it is, and to anything else as JSON.
type Expr = expr.Expr

// A Condition is an expression that is true or false. Its method Holds evaluates it.
type Condition = expr.Condition

// Compile checks an expression.
func Compile(source string) (*Expr, error) { return expr.Compile(source) }

// CompileCondition checks an expression, and that it can be true or false.
func CompileCondition(source string) (*Condition, error) { return expr.CompileCondition(source) }
