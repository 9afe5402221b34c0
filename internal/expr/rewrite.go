package expr

import (
	"encoding/json"
	"math/big"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	ops "github.com/expr-lang/expr/vm/runtime"
)

// operators stand in for those of expr-lang, which round integers or wrap them around.
var operators = map[string]func(a, b value) value{
	"==": test(equal),
	"!=": func(a, b value) value { return !equal(a, b) },
	"<":  test(comparison(ops.Less)),
	"<=": test(comparison(ops.LessOrEqual)),
	">":  test(comparison(ops.More)),
	">=": test(comparison(ops.MoreOrEqual)),
	"in": test(within),
	"+":  arithmetic((*big.Int).Add, ops.Add),
	"-":  arithmetic((*big.Int).Sub, ops.Subtract),
	"*":  arithmetic((*big.Int).Mul, ops.Multiply),
	"%":  arithmetic((*big.Int).Rem, func(a, b value) value { return ops.Modulo(a, b) }),
}

func test(holds func(a, b value) bool) func(a, b value) value {
	return func(a, b value) value { return holds(a, b) }
}

// rewritten returns the options that make a source exact with numbers, and
// blind to the letter case of a header's name.
func rewritten(source string) []expr.Option {
	options := []expr.Option{expr.Patch(rewriter(source))}
	for name, f := range map[string]func(value) value{"negate": negate, "approximate": approximate, "toFloat": toFloat} {
		options = append(options, expr.Function(hidden+name, func(args ...value) (value, error) { return f(args[0]), nil }))
	}
	binary := func(name string, f func(a, b value) value) {
		options = append(options, expr.Function(hidden+name, func(args ...value) (value, error) { return f(args[0], args[1]), nil }))
	}
	for name, f := range operators {
		binary(name, f)
	}
	binary("header", headerName)
	return options
}

// hidden starts the name of a function that no source can spell.
const hidden = " "

func call(name string, arguments ...ast.Node) ast.Node {
	n := &ast.CallNode{Callee: &ast.IdentifierNode{Value: hidden + name}, Arguments: arguments}
	n.SetLocation(arguments[0].Location())
	return n
}

// A rewriter holds the source of the tree that it visits.
type rewriter []rune

func (r rewriter) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.FloatNode:
		literal := strings.ReplaceAll(string(r[n.Location().From:n.Location().To]), "_", "")
		if len(literal) > exactDigits && json.Valid([]byte(literal)) {
			ast.Patch(node, &ast.ConstantNode{Value: narrow(json.Number(literal))})
		}
	case *ast.UnaryNode:
		if n.Operator == "-" {
			ast.Patch(node, call("negate", n.Node))
		}
	case *ast.BinaryNode:
		rewriteOperator(node, n)
	case *ast.BuiltinNode:
		rewriteBuiltin(n)
	case *ast.MemberNode:
		if isHeaders(n.Node) {
			n.Property = call("header", n.Node, n.Property)
		}
	}
}

// exactDigits is how many digits a float64 always keeps.
const exactDigits = 15

func rewriteOperator(node *ast.Node, n *ast.BinaryNode) {
	span, ok := n.Right.(*ast.BinaryNode)
	switch {
	case n.Operator == "in" && isHeaders(n.Right):
		n.Left = call("header", n.Right, n.Left)
	case n.Operator == "in" && ok && span.Operator == "..":
		n.Left = call("toFloat", n.Left)
	case n.Operator == "/" || n.Operator == "**" || n.Operator == "^":
		n.Left, n.Right = call("approximate", n.Left), call("approximate", n.Right)
	case operators[n.Operator] != nil:
		ast.Patch(node, call(n.Operator, n.Left, n.Right))
	}
}

// rewriteBuiltin gives the functions that compute only ints and floats.
func rewriteBuiltin(n *ast.BuiltinNode) {
	switch n.Name {
	case "float", "type":
		n.Arguments[0] = call("toFloat", n.Arguments[0])
	case "abs", "ceil", "floor", "round", "log2", "int", "max", "min", "mean", "median", "sort", "sum", "sortBy":
		for _, argument := range n.Arguments {
			if predicate, ok := argument.(*ast.PredicateNode); ok {
				predicate.Node = call("approximate", predicate.Node)
				return
			}
		}
		for i, argument := range n.Arguments {
			n.Arguments[i] = call("approximate", argument)
		}
	}
}

func isHeaders(n ast.Node) bool {
	id, ok := n.(*ast.IdentifierNode)
	return ok && id.Value == "headers"
}

// headerName returns a header's name as the message spells it.
func headerName(headers, name value) value {
	all, _ := headers.(map[string]string)
	wanted, _ := name.(string)
	if _, ok := all[wanted]; ok {
		return name
	}
	for other := range all {
		if SameName(other, wanted) {
			return other
		}
	}
	return name
}

// SameName reports whether two names are those of one header.
func SameName(a, b string) bool { return len(a) == len(b) && strings.EqualFold(a, b) }
