package timing

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
)

// A waiting helper is a function that waits on a timer for its caller. The
// catalogue lists those of libraries. Of the repository's, the source tells.

// whyCallIsStuck reports whether a call waits with no way out, and gives the
// clause that ends the message.
func (u *unit) whyCallIsStuck(at inspector.Cursor) (why string, stuck bool) {
	call := at.Node().(*ast.CallExpr)
	if u.isSleep(call) {
		return "", !u.waitsInSight(call.Fun)
	}
	named := u.vocabularyOf(u.File).sleepers[headName(call.Fun)]
	if !named && (!slices.ContainsFunc(call.Args, u.mayBeEndless) || u.contextAt(at) == noContext) {
		return "", false
	}
	const detached = ": it is given a context that never ends, in place of the function's own"
	symbol := u.Symbol(call.Fun)
	if u.listed(symbol, waiting) {
		switch u.stopperAmong(call, maxDepth) {
		case noStopper:
			return ", which waits and is given no context", true
		case endlessStopper:
			return detached, u.contextAt(at) != noContext
		}
		return "", false
	}
	if named && u.isHiddenSleeper(symbol) {
		return ", which sleeps", true
	}
	if u.stopperAmong(call, 0) != endlessStopper || u.contextAt(at) == noContext {
		return "", false
	}
	for i, arg := range call.Args {
		if u.isEndless(arg) && u.waitsUnder(symbol, call, i) {
			return detached, true
		}
	}
	return "", false
}

// namesSleep reports whether e is a sleep, or a helper that sleeps, whose own
// wait is not judged where it stands.
func (u *unit) namesSleep(e ast.Expr) bool {
	if u.isSleepFunction(e) {
		return !u.waitsInSight(e)
	}
	return u.vocabularyOf(u.File).sleepers[headName(e)] && u.isHiddenSleeper(u.Symbol(e))
}

// waitsInSight reports whether a function has a wait that is judged there.
func (u *unit) waitsInSight(function ast.Expr) bool {
	callee := u.function(u.Symbol(function))
	return callee != nil && !u.hidesWaits(callee.File) && callee.mentionsWait()
}

// isHiddenSleeper reports whether a function, or the one that a variable starts
// with, blocks in a file whose waits are reported at their callers.
func (u *unit) isHiddenSleeper(symbol typed.Symbol) bool {
	if symbol.Decl == nil || !u.hidesWaits(symbol.Decl.File) {
		return false
	}
	if callee := u.function(symbol); callee != nil {
		return callee.blocks()
	}
	source, value := u.initialValue(symbol)
	return source != nil && source.ask(stuckValue, func() bool {
		_, literal := value[0].(*ast.FuncLit)
		return literal && source.blocks() || source.namesSleep(value[0])
	})
}

// mentionsWait reports whether a function waits in a way that is judged there.
func (u *unit) mentionsWait() bool {
	for at := range u.Root.Preorder((*ast.CallExpr)(nil), (*ast.UnaryExpr)(nil)) {
		switch n := at.Node().(type) {
		case *ast.CallExpr:
			if _, raw := rawWaits.named(u, n.Fun); raw || u.isSleep(n) || u.vocabularyOf(u.File).sleepers[headName(n)] {
				return true
			}
		case *ast.UnaryExpr:
			if n.Op == token.ARROW && u.isTimerChannel(n.X) {
				return true
			}
		}
	}
	return false
}

// A helperQuestion asks whether a function waits in a certain way.
type helperQuestion struct {
	decl *typed.Decl
	way  way
}

// A way to wait is one of these, or the index of the parameter whose context ends the wait.
type way int

const (
	stuckWaits way = -1 - iota // with no way out
	stuckValue                 // the same, for the function in a variable
	pureWaits                  // for real time, every time
)

// ask answers a question once. Within its own answer, as in recursion, it is false.
func (u *unit) ask(w way, answer func() bool) bool {
	question := helperQuestion{u.Decl, w}
	if _, asked := u.helpers[question]; !asked {
		u.helpers[question] = false
		u.helpers[question] = answer()
	}
	return u.helpers[question]
}

// ownWaits yields the nodes at which a function may keep its caller waiting.
func (u *unit) ownWaits(yield func(inspector.Cursor) bool) {
	more := true
	u.Root.Inspect(nil, func(at inspector.Cursor) bool {
		switch at.Node().(type) {
		case *ast.GoStmt:
			return false
		case *ast.FuncLit:
			return outside(at).ParentEdgeKind() == edge.CallExpr_Fun || functionOf(at) == nil
		case *ast.SelectStmt, *ast.RangeStmt, *ast.UnaryExpr, *ast.CallExpr:
			more = more && yield(at)
		}
		return more
	})
}

// blocks reports whether a function makes its caller wait with no way out.
func (u *unit) blocks() bool {
	return u.ask(stuckWaits, func() bool {
		p := &pass{unit: u, reported: map[ast.Node]bool{}}
		for at := range u.ownWaits {
			checkUncancellable(p, at)
		}
		return len(p.findings) > 0
	})
}

// waitsUnder reports whether a call waits on a timer until the context that is
// its i'th argument ends.
func (u *unit) waitsUnder(symbol typed.Symbol, call *ast.CallExpr, i int) bool {
	if u.listed(symbol, waiting) {
		return true
	}
	callee := u.function(symbol)
	if callee == nil {
		return u.isClockWait(symbol, call)
	}
	return callee.ask(way(i), func() bool {
		name := parameter(callee.Root.Node(), i)
		if name == nil {
			return false
		}
		ctx := callee.Local(name)
		for at := range callee.ownWaits {
			if callee.waitsAt(at, ctx) {
				return true
			}
		}
		return false
	})
}

// isClockWait reports whether a call is of a Clock's interface method such as
// Wait(ctx, d) or Sleep(ctx, d), and not one that derives a context.
func (u *unit) isClockWait(symbol typed.Symbol, call *ast.CallExpr) bool {
	x, name, args := methodCall(call)
	onClock := name == "Sleep" || name != "" && (isClock(u.TypeOf(x)) || symbol.Decl != nil && u.hidesWaits(symbol.Decl.File))
	return onClock && len(args) == 2 && isDuration(u.TypeOf(args[1])) && !isContext(resultOf(u.TypeOf(call.Fun)))
}

// waitsAt reports whether a node waits on a timer until ctx ends.
func (u *unit) waitsAt(at inspector.Cursor, ctx *types.Var) bool {
	switch n := at.Node().(type) {
	case *ast.SelectStmt:
		cases := casesOf(at)
		return slices.ContainsFunc(cases, u.isTimerCase) && slices.ContainsFunc(cases, func(c selectCase) bool {
			return c.receive != nil && u.derivesFrom(u.doneContext(c.receive.X), ctx, maxDepth)
		})
	case *ast.CallExpr:
		for i, arg := range n.Args {
			if u.derivesFrom(arg, ctx, maxDepth) && u.waitsUnder(u.Symbol(n.Fun), n, i) {
				return true
			}
		}
	}
	return false
}

// derivesFrom reports whether e is ctx or its Done channel, or ends when it does.
func (u *unit) derivesFrom(e ast.Expr, ctx *types.Var, depth int) bool {
	if e == nil || ctx == nil || depth == 0 || !isContext(u.TypeOf(e)) && doneOf(e) == nil {
		return false
	}
	return slices.ContainsFunc(u.origins(e), func(origin ast.Expr) bool {
		return u.Local(origin) == ctx || u.derivesFrom(u.parentContext(origin), ctx, depth-1) || u.derivesFrom(doneOf(origin), ctx, depth-1)
	})
}
