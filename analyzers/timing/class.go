package timing

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// A Class says what a wait is for, and so how to mend it. A finding's class is
// a suggestion made from the shape of the code.
type Class string

// The classes that findings suggest.
const (
	Replaceable Class = "REPLACEABLE"
	Deadline    Class = "DEADLINE"
	Essential   Class = "ESSENTIAL"
)

// Remedy says what to do about a wait of this class.
func (c Class) Remedy() string {
	switch c {
	case Replaceable:
		return "if this stands in for a signal, add the signal and wait for that"
	case Deadline:
		return "a bound on an operation: take it from configuration, through the Clock"
	default:
		return "keep it, through the Clock, cancellable and configurable"
	}
}

// classOf suggests a class for a use of the named function or method.
func classOf(name string, use inspector.Cursor) Class {
	switch {
	case strings.HasPrefix(name, "With"), name == "AfterFunc":
		return Deadline
	case strings.Contains(name, "Tick"):
		return Essential
	}
	inLoop, function := false, functionOf(use)
	for at := range use.Enclosing() {
		if at.Node() == function {
			break
		}
		if at.ParentEdgeKind() == edge.CommClause_Comm && racesWork(at.Parent().Parent().Parent()) {
			return Deadline
		}
		switch n := at.Node().(type) {
		case *ast.CallExpr:
			if slices.ContainsFunc(n.Args, namesCadence) {
				return Essential
			}
		case *ast.ForStmt, *ast.RangeStmt:
			inLoop = true
		}
	}
	switch {
	case inLoop:
		return Essential
	case name == "NewTimer":
		return Deadline
	}
	return Replaceable
}

// racesWork reports whether a select waits for more than timers and stop signals.
func racesWork(sel inspector.Cursor) bool {
	others := 0
	for _, c := range casesOf(sel) {
		if c.receive == nil || !containsAny(headName(c.receive.X), "stop", "quit", "clos", "shutdown") && headName(c.receive.X) != "Done" {
			others++
		}
	}
	return others > 1
}

func namesCadence(duration ast.Expr) bool {
	for n := range ast.Preorder(duration) {
		if id, ok := n.(*ast.Ident); ok && containsAny(id.Name, "backoff", "retry", "interval", "period", "jitter", "ttl") {
			return true
		}
	}
	return false
}

func containsAny(name string, stems ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(name, stem) })
}
