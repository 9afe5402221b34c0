package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// An effect is a call, a channel operation or an assignment that may outlast
// the function.
type effect struct {
	pos     token.Pos
	text    string
	subject string         // what it acts on: "s.mu" in s.mu.Lock()
	root    types.Object   // the name that the subject starts with
	results []types.Object // the variables that a call's results go to
	args    []types.Object // the names that a call's arguments start with
	block   ast.Node       // for what is deferred, the block of the defer statement

	bare     bool // a call made only for its effect
	acts     bool // a call that yields nothing but an error, if that
	assigns  bool // an assignment, or a metric's update
	acquires bool
	releases bool
	deferred bool
}

var (
	acquiring = regexp.MustCompile(`^(R?[lL]ock|Try\w*Lock|[aA]cquire\w*)$`)
	releasing = regexp.MustCompile(`(?i)unlock|release|close|clean|cancel|stop|done|finish|free|remove|delete|destroy|dispose|` +
		`rollback|commit|flush|restore|reset|revert|undo|shutdown|teardown|disconnect|unregister|deregister|unsubscribe|` +
		`unmount|log(out|off)|resume|kill|signal|broadcast|^(end|put|dec|wait|ack|nack|leave|exit)([A-Z]|$)`)
	logging  = regexp.MustCompile(`^(F?[pP]rint|Sprint|[lL]og|Debug|Info|Warn|Error|Trace)`)
	counting = regexp.MustCompile(`^(Inc|Observe)$`)
	asking   = regexp.MustCompile(`^(?i:is|has|check|ping|ready|validate|err)([A-Z]|$)|(?i:closed|stopped|finished|cancell?ed)$`)
)

// effectsOf returns the effects in a body other than those of the wait.
func (f *file) effectsOf(body *ast.BlockStmt, wait ast.Node) (effects []effect) {
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		if n == wait {
			return false
		}
		for _, e := range f.effectsAt(n, stack) {
			e.pos, e.text = n.Pos(), f.text(n)
			for _, outer := range stack {
				switch outer.(type) {
				case *ast.DeferStmt:
					e.deferred = true
				case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
					if !e.deferred {
						e.block = outer
					}
				}
			}
			effects = append(effects, e)
		}
		return true
	})
	return effects
}

func (f *file) effectsAt(n ast.Node, stack []ast.Node) []effect {
	switch n := n.(type) {
	case *ast.CallExpr:
		return f.callEffects(n, stack[len(stack)-1])
	case *ast.SendStmt:
		return f.channelEffects(n.Chan)
	case *ast.UnaryExpr:
		if _, discarded := stack[len(stack)-1].(*ast.ExprStmt); discarded && n.Op == token.ARROW {
			return f.channelEffects(n.X)
		}
	case *ast.IncDecStmt:
		return f.assignments(n.X)
	case *ast.AssignStmt:
		return f.assignments(n.Lhs...)
	}
	return nil
}

// channelEffects takes a send, or a receive of nothing, for a semaphore's
// release or a signal that someone waits for. A receive from a context or a
// timer is only a wait.
func (f *file) channelEffects(ch ast.Expr) []effect {
	if call, ok := ch.(*ast.CallExpr); ok && typeutil.Callee(f.pkg.TypesInfo, call) != nil && typeutil.Callee(f.pkg.TypesInfo, call).Name() == "Done" {
		return nil
	}
	if f.pkg.TypesInfo.TypeOf(ch).String() == "<-chan time.Time" {
		return nil
	}
	e := f.on(ch)
	e.releases = true
	return []effect{e}
}

func (f *file) assignments(targets ...ast.Expr) (effects []effect) {
	for _, target := range targets {
		e := f.on(target)
		e.assigns = true
		if _, plain := target.(*ast.Ident); !plain || e.root != nil && e.root.Parent() == f.pkg.Types.Scope() {
			effects = append(effects, e)
		}
	}
	return effects
}

func (f *file) callEffects(call *ast.CallExpr, parent ast.Node) []effect {
	callee := typeutil.Callee(f.pkg.TypesInfo, call)
	if f.pkg.TypesInfo.Types[call.Fun].IsType() || callee != nil && isHarmless(callee) {
		return nil
	}
	subject := call.Fun
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && f.pkg.TypesInfo.Selections[method] != nil {
		subject = method.X
	} else if _, builtin := callee.(*types.Builtin); builtin {
		subject = call.Args[0]
	}
	e := f.on(subject)
	for _, arg := range call.Args {
		if root := f.on(arg).root; root != nil {
			e.args = append(e.args, root)
		}
	}
	switch parent := parent.(type) {
	case *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt:
		e.bare = true
	case *ast.AssignStmt:
		for _, target := range parent.Lhs {
			if root := f.on(target).root; root != nil {
				e.results = append(e.results, root)
			}
		}
		e.bare = e.results == nil // _ = f()
	}
	e.acts = e.bare || isError(f.pkg.TypesInfo.TypeOf(call))
	if callee != nil {
		name := callee.Name()
		e.acquires, e.releases, e.assigns = acquiring.MatchString(name), releasing.MatchString(name), counting.MatchString(name)
		if !e.bare && asking.MatchString(name) {
			e.acts, e.releases = false, false // IsDone ends nothing
		}
	}
	return []effect{e}
}

// isHarmless reports whether a function neither takes nor gives back anything.
func isHarmless(callee types.Object) bool {
	if _, builtin := callee.(*types.Builtin); builtin {
		return callee.Name() != "close" && callee.Name() != "delete"
	}
	if fn, ok := callee.(*types.Func); ok && fn.Pkg() != nil && fn.Name() != "Stop" {
		pure := []string{"context", "errors", "fmt", "log", "log/slog", "math", "strconv", "strings", "time"}
		logs := logging.MatchString(fn.Name()) && !releasing.MatchString(fn.Name())
		return slices.Contains(pure, fn.Pkg().Path()) || logs || slices.Contains([]string{"Now", "After", "Sleep"}, fn.Name())
	}
	return false
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// on returns an effect on subject.
func (f *file) on(subject ast.Expr) effect {
	e := effect{subject: f.text(subject)}
	for n := range ast.Preorder(subject) {
		if id, ok := n.(*ast.Ident); ok {
			if id.Name != "_" {
				e.root = f.pkg.TypesInfo.ObjectOf(id)
			}
			break
		}
	}
	return e
}
