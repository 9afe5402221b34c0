package bubble

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"time"
)

// A recipe is what a test gets beyond its bubble.
type recipe struct {
	stops    bool // what it makes is stopped, closed or cancelled at its end
	finishes bool // time then runs on, for goroutines that are still asleep
	settles  bool // after each sleep, it waits for what else was due at that instant
	// begins, if set, is when it begins, in place of the midnight on 1 January at which a bubble does.
	begins time.Time
}

// improve changes a test's recipe to mend a failure, and reports whether there is anything new to try.
func (s *source) improve(c *candidate, kind failureKind) bool {
	fn := s.tests[c.Name]
	adds := func(r recipe) bool {
		return slices.ContainsFunc(fn.bodies(c.Name, run{}), func(b body) bool { return len(s.cures(fn, b, r)) > 0 })
	}
	switch r := &c.recipe; {
	case kind == leak && !r.stops && adds(recipe{stops: true}):
		r.stops = true
	case kind == leak && !r.finishes && adds(recipe{finishes: true}):
		r.finishes = true
	case kind == mismatch && !r.settles && adds(recipe{settles: true}):
		r.settles = true
	case (kind == mismatch || kind == otherPath) && r.begins.IsZero() && adds(recipe{begins: c.alone.began}):
		r.begins = c.alone.began
	default:
		return false
	}
	return true
}

const (
	letFinish      = "time.Sleep(time.Minute) // let the goroutines that are still asleep finish"
	ordinaryMoment = "// begin at an ordinary moment, and not at New Year"
)

func (s *source) cures(fn *testFunc, b body, r recipe) (edits []edit) {
	if b.block == nil || len(b.block.List) == 0 {
		return nil
	}
	first := b.block.List[fn.outside(b)]
	if t := r.begins.UTC(); !r.begins.IsZero() {
		date := fmt.Sprintf("time.Date(%d, time.%s, %d, %d, %d, %d, 5e8, time.UTC)", t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second())
		edits = append(edits, insertion(first.Pos(), "time.Sleep(time.Until("+date+")) "+ordinaryMoment+"\n"))
	}
	if r.finishes {
		edits = append(edits, insertion(first.Pos(), "defer "+letFinish+"\n"))
	}
	after := func(stmt ast.Stmt, text string) {
		edits = append(edits, insertion(s.lineEnd(stmt.End(), b.block.Rbrace), "\n"+text))
	}
	for list := range ownStatements(b.block) {
		for i, stmt := range list {
			if r.settles && fn.calls(stmt, "time.Sleep") {
				after(stmt, "synctest.Wait()")
			}
			made, ok := stmt.(*ast.AssignStmt)
			if !r.stops || !ok || made.Tok != token.DEFINE {
				continue
			}
			if stop := fn.stopFor(made, b); stop != "" {
				after(fn.checked(made, list[i+1:]), "defer "+stop)
			}
		}
	}
	if r.stops && b.param() != "" {
		for n := range ast.Preorder(b.block) {
			if _, ok := n.(*ast.CallExpr); ok && (fn.calls(n, "context.Background") || fn.calls(n, "context.TODO")) {
				edits = append(edits, edit{n.Pos(), n.End(), b.param() + ".Context()"})
			}
		}
	}
	return edits
}

// ownStatements yields the lists of statements in a block, less those of its function literals.
func ownStatements(block *ast.BlockStmt) iter.Seq[[]ast.Stmt] {
	return func(yield func([]ast.Stmt) bool) {
		more := true
		ast.Inspect(block, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncLit:
				return false
			case *ast.BlockStmt:
				more = more && yield(n.List)
			case *ast.CaseClause:
				more = more && yield(n.Body)
			case *ast.CommClause:
				more = more && yield(n.Body)
			}
			return more
		})
	}
}

// stoppers are the methods by which Go's libraries end their goroutines.
var stoppers = []string{"Close", "Shutdown", "ShutDown", "Stop"}

// stopFor returns the call that ends what a statement makes, unless the test has one.
func (fn *testFunc) stopFor(made *ast.AssignStmt, b body) string {
	id, ok := made.Lhs[0].(*ast.Ident)
	if _, isCall := made.Rhs[0].(*ast.CallExpr); !ok || !isCall || fn.info.Defs[id] == nil {
		return ""
	}
	v := fn.info.Defs[id]
	if channel, ok := v.Type().(*types.Chan); ok {
		if channel.Dir() != types.SendRecv || channel.Elem().String() != "struct{}" || !fn.isOnlyPassed(v, b) {
			return ""
		}
		return "close(" + id.Name + ")"
	}
	for _, name := range stoppers {
		member, _, _ := types.LookupFieldOrMethod(v.Type(), true, v.Pkg(), name)
		method, ok := member.(*types.Func)
		if !ok || method.Signature().Params().Len() > 0 || method.Pkg().Path() == "time" {
			continue
		}
		if fn.isCalledOn(v, name, b) {
			return ""
		}
		return id.Name + "." + name + "()"
	}
	return ""
}

// isOnlyPassed reports whether the test does nothing with a channel but hand it to functions, as with one that stops them.
func (fn *testFunc) isOnlyPassed(channel types.Object, b body) bool {
	uses, passed := 0, 0
	for n := range ast.Preorder(b.block) {
		if fn.names(n, channel) {
			uses++
		}
		call, ok := n.(*ast.CallExpr)
		if ok && !fn.info.Types[call.Fun].IsBuiltin() && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return fn.names(arg, channel) }) {
			passed++
		}
	}
	return uses > 0 && uses == passed
}

func (fn *testFunc) names(n ast.Node, v types.Object) bool {
	id, ok := n.(*ast.Ident)
	return ok && fn.info.Uses[id] == v
}

func (fn *testFunc) isCalledOn(v types.Object, method string, b body) bool {
	for n := range ast.Preorder(b.block) {
		if selector, ok := n.(*ast.SelectorExpr); ok && selector.Sel.Name == method && fn.names(selector.X, v) {
			return true
		}
	}
	return false
}

// checked returns the statement that checks the error of an assignment, or else the assignment.
func (fn *testFunc) checked(made *ast.AssignStmt, following []ast.Stmt) ast.Stmt {
	err, ok := made.Lhs[len(made.Lhs)-1].(*ast.Ident)
	if !ok || len(made.Lhs) == 1 || len(following) == 0 {
		return made
	}
	for n := range ast.Preorder(following[0]) {
		if fn.names(n, fn.info.ObjectOf(err)) {
			return following[0]
		}
	}
	return made
}
