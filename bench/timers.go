package main

import (
	"go/ast"
	"go/types"
	"slices"
)

// timers tells which channels in one declaration are a timer's. It shares no
// code or catalogue with the audit, so that a timer that the audit cannot see
// still has its mutants. Where a type is unknown, it goes by spelling.
type timers struct {
	info     *types.Info
	assigned map[string]bool // the names that are assigned a timer's channel
}

// timerCalls give a timer's channel in package time or in a clock library.
var timerCalls = []string{"After", "Tick", "C", "Chan"}

func timersIn(decl ast.Decl, info *types.Info) timers {
	t := timers{info, map[string]bool{}}
	for node := range ast.Preorder(decl) {
		assignment, ok := node.(*ast.AssignStmt)
		if !ok {
			continue
		}
		for i, value := range assignment.Rhs {
			name := lastName(assignment.Lhs[i])
			if name != "" && t.isTimer(value) {
				t.assigned[name] = true
			}
		}
	}
	return t
}

func (t timers) isTimer(channel ast.Expr) bool {
	typ := t.info.TypeOf(channel)
	if typ == nil || typ.Underlying() == types.Typ[types.Invalid] {
		return t.looksLikeTimer(channel)
	}
	ch, ok := typ.Underlying().(*types.Chan)
	if !ok || types.Unalias(ch.Elem()).String() != "time.Time" {
		return false
	}
	// A channel that goes both ways may carry times as data.
	return ch.Dir() == types.RecvOnly || t.looksLikeTimer(channel)
}

func (t timers) looksLikeTimer(channel ast.Expr) bool {
	if call, ok := channel.(*ast.CallExpr); ok {
		return slices.Contains(timerCalls, lastName(call.Fun))
	}
	return lastName(channel) == "C" || t.assigned[lastName(channel)]
}

// lastName returns c for both c and a.b.c, and "" for any other expression.
func lastName(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.SelectorExpr:
		return expr.Sel.Name
	}
	return ""
}
