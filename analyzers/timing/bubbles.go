package timing

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// inBubble reports whether a node runs only inside a synctest bubble. What
// cannot be followed counts as running outside.
func (u *unit) inBubble(at inspector.Cursor) bool {
	if u.File.IsTest() && !u.vocabularyOf(u.File).bubbles {
		return false
	}
	t := &tracer{scope: u.scope, assumed: map[bubbleQuestion]bool{}}
	if !t.runsInBubble(u, at) {
		return false
	}
	for question := range t.assumed {
		u.bubbled[question] = true
	}
	return true
}

// A tracer follows a function to all the places that may call it.
type tracer struct {
	*scope
	// assumed holds the questions that are open or were answered with yes. An
	// open one counts as yes, so that recursion does not lead out of a bubble.
	assumed map[bubbleQuestion]bool
	order   []bubbleQuestion
}

// A bubbleQuestion asks whether what is declared at a place is used only in bubbles.
type bubbleQuestion struct {
	place typed.Place
	use   use
}

// A use is what is asked about.
type use int

const (
	calling      use = iota // a function, or what a variable or a field holds
	callingAgain            // the function that a function returns
	making                  // a type
)

func (t *tracer) ask(question bubbleQuestion, answer func() bool) bool {
	if known, ok := t.bubbled[question]; ok {
		return known
	}
	if t.assumed[question] {
		return true
	}
	mark := len(t.order)
	t.assumed[question] = true
	t.order = append(t.order, question)
	if answer() {
		return true
	}
	// The answers since then may rest on the assumption that has just failed.
	for _, later := range t.order[mark:] {
		delete(t.assumed, later)
	}
	t.order = t.order[:mark]
	t.bubbled[question] = false
	return false
}

func placeOf(u *unit, n ast.Node) typed.Place {
	return typed.Place{Decl: u.Decl, Offset: u.Offset(n.Pos())}
}

// runsInBubble reports whether one of the functions around a node runs only in bubbles.
func (t *tracer) runsInBubble(u *unit, at inspector.Cursor) bool {
	// The outer ones are the cheaper to trace.
	for _, function := range slices.Backward(slices.Collect(at.Parent().Enclosing(functionNodes...))) {
		if t.ask(bubbleQuestion{placeOf(u, function.Node()), calling}, func() bool { return t.functionIsBubbled(u, function) }) {
			return true
		}
	}
	return false
}

func (t *tracer) functionIsBubbled(u *unit, function inspector.Cursor) bool {
	if u.needsBubble(function) {
		return true
	}
	decl, ok := function.Node().(*ast.FuncDecl)
	if !ok {
		return t.leadsToBubble(u, function, calling)
	}
	if decl.Recv == nil && isEntryPoint(decl.Name.Name) {
		return false
	}
	called := t.allReferences(u.Decl, func(u *unit, at inspector.Cursor) bool { return t.isCalledInBubble(u, at, calling) })
	if decl.Recv == nil {
		return called
	}
	if called && (!decl.Name.IsExported() || !t.isHandedOutside(u.ReceiverType(), maxHops)) {
		return true
	}
	// A method that is called through an interface runs where its values are made.
	return t.typeIsBubbled(u.ReceiverType())
}

// isHandedOutside reports whether code outside a bubble gives a value of a type
// to a library, which may call its exported methods.
func (t *tracer) isHandedOutside(d *typed.Decl, hops int) bool {
	if d == nil || hops == 0 {
		return false
	}
	for u, at := range t.mentions(d.File, d.Names[0], t.servesTests(d.File)) {
		// The name is the type of a literal, the argument of new, or a constructor.
		switch at.ParentEdgeKind() {
		case edge.CompositeLit_Type, edge.CallExpr_Args, edge.CallExpr_Fun:
		default:
			continue
		}
		for _, use := range u.usesOfValue(at.Parent()) {
			if use.ParentEdgeKind() == edge.ReturnStmt_Results && t.isHandedOutside(u.Decl, hops-1) {
				return true
			}
			call, ok := use.Parent().Node().(*ast.CallExpr)
			if ok && u.TypeOf(call.Fun) == nil && !t.runsInBubble(u, use) {
				return true
			}
		}
	}
	return false
}

// usesOfValue returns where a value or its address is used: there, or through
// the local variable that it is given to.
func (u *unit) usesOfValue(at inspector.Cursor) []inspector.Cursor {
	if at.ParentEdgeKind() == edge.UnaryExpr_X {
		at = at.Parent()
	}
	if kind, i := at.ParentEdge(); kind == edge.AssignStmt_Rhs {
		targets := at.Parent().Node().(*ast.AssignStmt).Lhs
		if v := u.Local(targets[min(i, len(targets)-1)]); v != nil {
			return u.Uses(v)
		}
	}
	return []inspector.Cursor{at}
}

// servesTests reports whether a file is a test's, or of a package that starts bubbles.
func (s *scope) servesTests(f *typed.File) bool {
	return s.kindOf(f) == policy.Test || s.vocabularyOf(f).bubbles
}

// needsBubble reports whether a function always calls synctest.Wait, which
// panics outside a bubble.
func (u *unit) needsBubble(function inspector.Cursor) bool {
	_, body := partsOf(function.Node())
	for _, stmt := range body.List {
		if stmt, ok := stmt.(*ast.ExprStmt); ok {
			if _, waits := bubbleWaits.calledBy(u, stmt.X); waits {
				return true
			}
		}
		if mayReturn(stmt) {
			return false
		}
	}
	return false
}

var bubbleWaits = functions{"testing/synctest": {"Wait"}, "internal/synctest": {"Wait"}}

func mayReturn(stmt ast.Stmt) (found bool) {
	ast.Inspect(stmt, func(n ast.Node) bool {
		_, returns := n.(*ast.ReturnStmt)
		_, literal := n.(*ast.FuncLit)
		found = found || returns
		return !literal
	})
	return found
}

// isEntryPoint reports whether the go command calls a function of this name.
func isEntryPoint(name string) bool {
	for _, prefix := range []string{"Test", "Benchmark", "Fuzz", "Example"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && (rest == "" || rest[0] < 'a' || 'z' < rest[0]) {
			return true
		}
	}
	return name == "init" || name == "main"
}

// typeIsBubbled reports whether only code in bubbles makes values of a type.
func (t *tracer) typeIsBubbled(d *typed.Decl) bool {
	return d != nil && t.ask(bubbleQuestion{typed.Place{Decl: d}, making}, func() bool {
		made := false
		return t.allReferences(d, func(u *unit, at inspector.Cursor) bool {
			if !mayMakeValue(at) {
				return true
			}
			made = true
			return u.Keyword == token.TYPE && t.typeIsBubbled(u.Decl) || t.runsInBubble(u, at)
		}) && made
	})
}

// mayMakeValue reports whether a type's name stands where a new value can come
// from: not in a signature, an assertion or a pointer type.
func mayMakeValue(at inspector.Cursor) bool {
	for around := range at.Enclosing() {
		switch around.ParentEdgeKind() {
		case edge.FuncDecl_Recv, edge.FuncType_Params, edge.TypeAssertExpr_Type, edge.StarExpr_X:
			return false
		}
	}
	return true
}

// allReferences reports whether something refers to a declaration, and test
// holds for all that do.
func (t *tracer) allReferences(d *typed.Decl, test func(*unit, inspector.Cursor) bool) bool {
	referred := false
	for u, at := range t.mentions(d.File, d.Names[0], t.servesTests(d.File)) {
		e := at.Node().(ast.Expr)
		if _, selected := e.(*ast.SelectorExpr); d.Receiver != "" && !selected {
			continue
		}
		// Most mentions pass, and that is cheaper to learn than what they mean.
		if referred && u.Decl != d && test(u, at) {
			continue
		}
		switch symbol := u.Symbol(e); {
		case symbol.Decl == d || d.Receiver != "" && u.mayDispatch(e, symbol):
			if !test(u, at) {
				return false
			}
			referred = referred || u.Decl != d && symbol.Decl == d
		case symbol.Decl != nil && symbol.Decl.Name() == d.Name() && symbol.Decl.File.Folder == d.File.Folder &&
			symbol.Decl.File.Header().Package == d.File.Header().Package:
			if !test(u, at) { // its twin in another build
				return false
			}
			referred = true
		}
	}
	return referred
}

// mayDispatch reports whether a selector may reach any method of its name.
func (u *unit) mayDispatch(e ast.Expr, symbol typed.Symbol) bool {
	x := e.(*ast.SelectorExpr).X
	if _, name := u.Imported(e); name != "" {
		return false
	}
	t := u.TypeOf(x)
	return t == nil || types.IsInterface(t) || symbol.Decl != nil && symbol.Decl.Keyword == token.TYPE
}
