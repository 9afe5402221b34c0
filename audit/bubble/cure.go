package bubble

import (
	"fmt"
	"go/ast"
	"go/token"
	"iter"
	"slices"
	"strings"
	"time"
)

// A recipe is what a test gets beyond its bubble.
type recipe struct {
	stops    bool // what it makes is stopped, closed or cancelled at its end
	finishes bool // time then runs on, for goroutines that are still asleep
	settles  bool // after each wait, it lets what else was due at that instant run
	pauses   bool // its loops that poll sleep in between
	whole    bool // its quick subtests get bubbles too
	ownCases bool // each subtest makes its case of the table inside its bubble
	// begins, if set, is when it begins, in place of the midnight on 1 January at which a bubble does.
	begins time.Time
	// releases free goroutines that it leaves blocked. So do buffers: the size of each, by the end of the channel's make.
	releases map[edit]bool
	buffers  map[token.Pos]int
}

func newRecipe() recipe { return recipe{releases: map[edit]bool{}, buffers: map[token.Pos]int{}} }

// improve changes a test's recipe to mend a failure, and reports whether there is anything new to try.
func (s *source) improve(c *candidate, f failure) bool {
	fn, r := s.tests[c.Name], &c.recipe
	adds := func(more recipe) bool { return len(s.cures(fn, fn.bodies(c.Name, run{}), more)) > 0 }
	is := func(kinds ...failureKind) bool { return slices.Contains(kinds, f.kind) }
	isAsleep := slices.ContainsFunc(f.left, func(g blocked) bool { return strings.HasPrefix(g.state, "sleep") })
	switch {
	case is(stray) && !r.whole && len(fn.bodies(c.Name, run{})) > 1:
		r.whole = true
	case is(leak) && !r.stops && adds(recipe{stops: true}):
		r.stops = true
	case is(leak) && (r.finishes || !isAsleep) && s.release(fn, r, f.left):
	case is(leak) && !r.finishes && adds(recipe{finishes: true}):
		r.finishes = true
	case is(spin, outside) && !r.pauses && adds(recipe{pauses: true}):
		r.pauses = true
		r.ownCases = r.ownCases || is(outside) && adds(recipe{ownCases: true})
	case is(outside) && !r.ownCases && adds(recipe{ownCases: true}):
		r.ownCases = true
	case is(mismatch) && !r.settles && adds(recipe{settles: true}):
		r.settles = true
	case is(mismatch, otherPath, spin) && !r.ownCases && fn.setupHasTimeOrChannel() && adds(recipe{ownCases: true}):
		r.ownCases = true
	case is(mismatch, otherPath) && r.begins.IsZero() && adds(recipe{begins: c.alone.began}):
		r.begins = c.alone.began.AddDate(-1, 0, 0) // not today, or a real time could pass for a fake one
	default:
		return false
	}
	return true
}

// cures returns the edits of a recipe, less its buffers, which tests may share.
func (s *source) cures(fn *testFunc, bodies []body, r recipe) (edits []edit) {
	for _, b := range bodies {
		if b.block == nil || len(b.block.List) == 0 {
			continue
		}
		first := s.withComment(fn, b.block.List[fn.outside(b)])
		if !r.begins.IsZero() {
			t := r.begins.UTC()
			date := fmt.Sprintf("time.Date(%d, time.%s, %d, %d, %d, %d, 5e8, time.UTC)", t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second())
			edits = append(edits, insertion(first, "time.Sleep(time.Until("+date+")) // begin at an ordinary moment, and not at New Year\n"))
		}
		if r.finishes {
			edits = append(edits, insertion(first, "defer time.Sleep(time.Minute) // let the goroutines that are still asleep finish\n"))
		}
		if r.settles {
			edits = append(edits, s.settles(fn, b)...)
		}
		if r.stops {
			edits = append(edits, s.stops(fn, b)...)
		}
	}
	if r.pauses {
		edits = append(edits, s.pauses(fn)...)
	}
	if r.ownCases {
		edits = append(edits, s.casesInBubble(fn)...)
	}
	for e := range r.releases {
		edits = append(edits, e)
	}
	return edits
}

// settles puts synctest.Wait after each statement that waits.
func (s *source) settles(fn *testFunc, b body) (edits []edit) {
	for list := range ownStatements(b.block) {
		for _, stmt := range list {
			if fn.waits(stmt) {
				edits = append(edits, s.after(stmt, b, "synctest.Wait()"))
			}
		}
	}
	return edits
}

// waits reports whether a statement receives from time.After, sleeps, or polls a condition for a time, as Eventually does.
func (fn *testFunc) waits(stmt ast.Stmt) bool {
	expr, ok := stmt.(*ast.ExprStmt)
	if !ok {
		return false
	}
	switch x := expr.X.(type) {
	case *ast.UnaryExpr:
		return fn.calls(x.X, "time.After")
	case *ast.CallExpr:
		takes := func(prefix string) bool {
			return slices.ContainsFunc(x.Args, func(arg ast.Expr) bool { return strings.HasPrefix(fmt.Sprint(fn.info.TypeOf(arg)), prefix) })
		}
		return fn.calls(x, "time.Sleep") || takes("time.Duration") && takes("func(")
	}
	return false
}

// after inserts a line below a statement of a body.
func (s *source) after(stmt ast.Stmt, b body, text string) edit {
	return insertion(s.lineEnd(stmt.End(), b.block.Rbrace), "\n"+text)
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
