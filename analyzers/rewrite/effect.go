package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// An effect is something that a function does which may outlast it.
type effect struct {
	at   inspector.Cursor
	kind effectKind
}

type effectKind int

const (
	noEffect effectKind = iota
	// work is a call that is given the context, and so may fail at its end in any case.
	work
	// attempt is a call whose outcome the function looks at.
	attempt
	// action is any other call, a go statement, or an assignment to what is not local.
	action
	// handOver is what others wait for: a use of package sync or of a channel, or a Close.
	handOver
)

// skipsWork reports whether a return at a wait might leave something undone. It can
// tell that it does not only from where the effects stand, so it errs towards yes.
func (s *source) skipsWork(fn function, wait inspector.Cursor, ctx *types.Var) bool {
	for _, branch := range each[*ast.BranchStmt](fn.at) {
		if branch.Tok == token.GOTO {
			return true
		}
	}
	loop := outermostLoop(fn, wait)
	start := wait.Node().Pos()
	// begun says that the function may have done what later code undoes, and owed that there is such code.
	var begun, owed bool
	var roundBegun bool // the loop does something before the wait
	effects := s.effectsOf(fn, wait, ctx)
	for _, e := range effects {
		pos := e.at.Node().Pos()
		inLoop := loop != nil && loop.Pos() <= pos && pos < loop.End()
		roundBegun = roundBegun || inLoop && pos < start && e.at.ParentEdgeKind() != edge.ForStmt_Cond
		switch {
		case e.kind == handOver && !s.isOfLater(e, wait):
			return true
		case pos < start && !inLoop && s.leavesValue(e, fn, wait):
			return true
		case pos > start && inLoop && roundBegun:
			return true
		case pos > start && inLoop && e.kind == work:
		case pos > start:
			owed = owed || !inLoop || !s.isEndless(loop) || !isSelect(wait)
			begun = begun || inLoop && !isSelect(wait) && slices.ContainsFunc(effects, func(other effect) bool { return other.at != e.at })
		case inLoop && e.kind != action:
			// It has failed and is to be made again, unless each round has an item of its own.
			begun = begun || s.visitsItems(loop)
		case inLoop:
			begun = true
			owed = owed || !s.isEndless(loop) && !sameBlock(e.at, wait)
		default:
			begun = true
		}
	}
	return begun && owed
}

// visitsItems reports whether a loop ranges over anything but a count.
func (s *source) visitsItems(n ast.Node) bool {
	loop, ok := n.(*ast.RangeStmt)
	if !ok {
		return false
	}
	_, counts := s.Info.TypeOf(loop.X).Underlying().(*types.Basic)
	return !counts
}

// isOfLater reports whether an effect is a method call on what a call after the wait has made.
func (s *source) isOfLater(e effect, wait inspector.Cursor) bool {
	call, ok := e.at.Node().(*ast.CallExpr)
	if !ok {
		return false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	v := s.variable(method.X)
	if v == nil || v.IsField() || v.Pos() < wait.Node().End() || v.Pos() > call.Pos() {
		return false
	}
	name, _ := s.root.FindByPos(v.Pos(), v.Pos()+1)
	made, ok := name.Parent().Node().(*ast.AssignStmt)
	if ok {
		_, ok = made.Rhs[0].(*ast.CallExpr)
	}
	return ok
}

// leavesValue reports whether a call yields something with methods, such as a file, that is
// used after the wait. A return at the wait would drop that.
func (s *source) leavesValue(e effect, fn function, wait inspector.Cursor) bool {
	made, ok := e.at.Parent().Node().(*ast.AssignStmt)
	if !ok {
		return false
	}
	for _, id := range each[*ast.Ident](fn.at) {
		v := s.variable(id)
		if v == nil || id.Pos() < wait.Node().Pos() || is(v.Type(), "error") || types.NewMethodSet(v.Type()).Len() == 0 {
			continue
		}
		if slices.ContainsFunc(made.Lhs, func(target ast.Expr) bool { return s.variable(target) == v }) {
			return true
		}
	}
	return false
}

func isSelect(at inspector.Cursor) bool {
	_, ok := at.Node().(*ast.SelectStmt)
	return ok
}

// sameBlock reports whether a node is in a plain statement of the list that the wait is in.
func sameBlock(at, wait inspector.Cursor) bool {
	return statementOf(at).Parent() == wait.Parent()
}

// statementOf returns the innermost statement of a list that holds a node.
func statementOf(at inspector.Cursor) inspector.Cursor {
	for !isListed(at) {
		at = at.Parent()
	}
	return at
}

// effectsOf returns the effects of a function, less those that are undone on any way out.
func (s *source) effectsOf(fn function, wait inspector.Cursor, ctx *types.Var) (effects []effect) {
	var deferred []inspector.Cursor
	fn.at.Inspect(nil, func(at inspector.Cursor) bool {
		switch n := at.Node().(type) {
		case *ast.FuncLit:
			return at == fn.at
		case *ast.DeferStmt:
			if n.Pos() < wait.Node().Pos() && at.Parent().Contains(wait) {
				deferred = append(deferred, at)
				return false
			}
		case *ast.ExprStmt, *ast.SendStmt, *ast.AssignStmt:
			if at == wait || at.ParentEdgeKind() == edge.CommClause_Comm && at.Parent().Parent().Parent() == wait {
				return false
			}
		}
		if kind := s.kindOf(at, ctx); kind != noEffect {
			effects = append(effects, effect{at, kind})
		}
		return true
	})
	return slices.DeleteFunc(effects, func(e effect) bool { return s.isUndone(e, deferred) || s.isBalanced(e, wait) })
}

// isUndone reports whether a deferred call follows an effect at once, or after a check of its
// error, and names something that the effect does. Such are Lock and Unlock, or Open and Close.
func (s *source) isUndone(e effect, deferred []inspector.Cursor) bool {
	stmt := statementOf(e.at)
	next, ok := stmt.NextSibling()
	if _, isCheck := nodeOf(next, ok).(*ast.IfStmt); isCheck {
		next, ok = next.NextSibling()
	}
	if !ok || !slices.Contains(deferred, next) {
		return false
	}
	undo := next.Node().(*ast.DeferStmt).Call
	if assignment, ok := stmt.Node().(*ast.AssignStmt); ok {
		return slices.ContainsFunc(assignment.Lhs, func(made ast.Expr) bool {
			v := s.variable(made)
			return v != nil && !is(v.Type(), "error") && mentions(undo, v.Name())
		})
	}
	call, ok := e.at.Node().(*ast.CallExpr)
	return ok && s.lockOf(call) != "" && s.lockOf(call) == s.lockOf(undo)
}

func nodeOf(at inspector.Cursor, ok bool) ast.Node {
	if !ok {
		return nil
	}
	return at.Node()
}

// lockOf returns what a method of package sync is called on, or "".
func (s *source) lockOf(call *ast.CallExpr) string {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if callee := typeutil.Callee(s.Info, call); ok && callee != nil && callee.Pkg() != nil && callee.Pkg().Path() == "sync" {
		return s.text(method.X)
	}
	return ""
}

// isBalanced reports whether an effect takes or frees a lock that one list of statements
// locks and unlocks, all on one side of the wait. What is done under the lock still counts.
func (s *source) isBalanced(e effect, wait inspector.Cursor) bool {
	call, ok := e.at.Node().(*ast.CallExpr)
	if !ok || s.lockOf(call) == "" {
		return false
	}
	for c := range e.at.Enclosing() {
		if !isListed(c) || c.Contains(wait) {
			continue
		}
		locked, ok := s.nearestLock(c, wait, inspector.Cursor.PrevSibling, "Lock", "RLock")
		unlocked, _ := s.nearestLock(c, wait, inspector.Cursor.NextSibling, "Unlock", "RUnlock")
		if ok && locked == unlocked && locked == s.lockOf(call) {
			return true
		}
	}
	return false
}

// nearestLock steps through a list of statements to the first that calls one of
// some methods of a mutex, and returns the mutex. It does not pass the wait.
func (s *source) nearestLock(from, wait inspector.Cursor, step func(inspector.Cursor) (inspector.Cursor, bool), methods ...string) (string, bool) {
	for at, ok := from, true; ok && !at.Contains(wait); at, ok = step(at) {
		stmt, isPlain := at.Node().(*ast.ExprStmt)
		if !isPlain {
			continue
		}
		if call, ok := stmt.X.(*ast.CallExpr); ok && s.lockOf(call) != "" && slices.Contains(methods, s.text(nameOf(call))) {
			return s.lockOf(call), true
		}
	}
	return "", false
}

func (s *source) kindOf(at inspector.Cursor, ctx *types.Var) effectKind {
	switch n := at.Node().(type) {
	case *ast.CallExpr:
		return s.kindOfCall(at, n, ctx)
	case *ast.GoStmt:
		return action
	case *ast.SendStmt:
		return handOver
	case *ast.UnaryExpr:
		if n.Op == token.ARROW && !is(s.Info.TypeOf(n.X), typeChannel) && !mentions(n.X, ctx.Name()) {
			return handOver
		}
	case *ast.IncDecStmt:
		return s.kindOfAssignment(n.X)
	case *ast.AssignStmt:
		return s.kindOfAssignment(n.Lhs...)
	}
	return noEffect
}

func (s *source) kindOfAssignment(targets ...ast.Expr) effectKind {
	for _, target := range targets {
		_, isName := target.(*ast.Ident)
		if v := s.variable(target); !isName || v != nil && v.Parent() == s.Types.Scope() {
			return action
		}
	}
	return noEffect
}

// inert are the packages whose functions change nothing that a program would undo.
var inert = []string{
	"bytes", "cmp", "context", "errors", "fmt", "log", "log/slog", "maps", "math", "math/rand", "math/rand/v2",
	"path", "slices", "strconv", "strings", "time",
}

func (s *source) kindOfCall(at inspector.Cursor, call *ast.CallExpr, ctx *types.Var) effectKind {
	callee := typeutil.Callee(s.Info, call)
	signature, isFunction := s.Info.TypeOf(call.Fun).Underlying().(*types.Signature)
	_, isBuiltin := callee.(*types.Builtin)
	switch {
	case s.isBuiltin(call, "close"), s.lockOf(call) != "", is(s.Info.TypeOf(call.Fun), "context.CancelFunc"):
		return handOver
	case s.isBuiltin(call, "delete"), s.isBuiltin(call, "clear"):
		return action
	case isBuiltin, !isFunction, s.Info.Types[call.Fun].IsType(), logs(signature), s.isOfClock(call):
		return noEffect
	case callee != nil && (callee.Pkg() == nil || slices.Contains(inert, callee.Pkg().Path())):
		return noEffect
	case callee != nil && callee.Name() == "Close" && signature.Params().Len() == 0: // as io.Closer has it
		return handOver
	case slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return s.variable(arg) == ctx }):
		return work
	case at.ParentEdgeKind() == edge.ExprStmt_X || at.ParentEdgeKind() == edge.DeferStmt_Call:
		return action
	}
	return attempt
}

// isOfClock reports whether a call is of a Clock's method.
func (s *source) isOfClock(call *ast.CallExpr) bool {
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && s.Info.Selections[method] != nil && s.method(s.Info.TypeOf(method.X), method.Sel.Name) != nil
}

// logs reports whether a function has the shape of Printf or Println, or takes a message
// and structured fields, and returns nothing.
func logs(signature *types.Signature) bool {
	params := signature.Params()
	if !signature.Variadic() || signature.Results().Len() > 0 {
		return false
	}
	rest, _ := params.At(params.Len() - 1).Type().(*types.Slice)
	if rest == nil {
		return false
	}
	switch element := rest.Elem().Underlying().(type) {
	case *types.Interface:
		return element.Empty()
	case *types.Struct:
		return params.Len() == 2 && is(params.At(0).Type(), "string")
	}
	return false
}
