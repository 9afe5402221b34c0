package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// skipsCleanUp reports whether a return at the wait might leave something
// undone that the function undoes today. No analysis can be certain of that,
// so it says yes unless what follows the wait looks like more work.
func (f *file) skipsCleanUp(fn function, wait inspector.Cursor) bool {
	t := timeline{file: f, wait: wait.Node(), loop: wait.Node()}
	for c := range wait.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if c.Node().Pos() > fn.body.Pos() {
			t.loop = c.Node()
		}
	}
	for n := range ast.Preorder(fn.body) {
		if branch, ok := n.(*ast.BranchStmt); ok && branch.Tok == token.GOTO {
			return true
		}
	}
	t.effects = f.effectsOf(fn.body, t.wait)
	return t.holdsLock() || t.abandonsResource(fn.body) || slices.ContainsFunc(t.effects, t.isOwed)
}

// A timeline is a function's effects, in source order, around one wait.
type timeline struct {
	*file
	effects []effect
	wait    ast.Node
	loop    ast.Node // the outermost loop around the wait, or else the wait
}

// has reports whether an effect between two positions passes the test.
func (t timeline) has(from, to token.Pos, test func(effect) bool) bool {
	return slices.ContainsFunc(t.effects, func(e effect) bool { return from <= e.pos && e.pos < to && test(e) })
}

// pending reports whether e precedes the wait, and nothing has undone it or
// been deferred to.
func (t timeline) pending(e effect) bool {
	undone := func(later effect) bool {
		return later.subject == e.subject && (later.deferred || later.releases && later.block == e.block)
	}
	return e.pos < t.wait.Pos() && !e.deferred && !e.releases && !t.has(e.pos+1, t.wait.Pos(), undone)
}

func (t timeline) holdsLock() bool {
	return slices.ContainsFunc(t.effects, func(e effect) bool { return e.acquires && t.pending(e) })
}

// isOwed reports whether e, which the return would skip, may undo something.
func (t timeline) isOwed(e effect) bool {
	// The return skips the rest of the function, and the loop's next rounds.
	from := t.wait.End()
	if e.pos < from {
		from = t.loop.Pos()
	}
	if e.pos < t.loop.Pos() || e.pos < t.wait.Pos() && e.deferred || e.root != nil && e.root.Pos() >= from && t.isLocal(e.root) {
		return false
	}
	same := func(earlier effect) bool { return earlier.subject == e.subject }
	switch {
	case e.acquires:
		// Retaking a lock that the caller or a deferred call will release.
		first := t.effects[slices.IndexFunc(t.effects, same)]
		return first.releases || t.has(0, t.wait.Pos(), func(earlier effect) bool { return same(earlier) && earlier.deferred })
	case e.releases:
		return !t.has(from, e.pos, func(earlier effect) bool { return same(earlier) && earlier.acquires })
	case e.assigns:
		return t.has(0, min(e.pos, t.wait.Pos()), func(earlier effect) bool { return same(earlier) && earlier.text != e.text })
	case e.bare:
		return t.has(0, min(from, t.wait.Pos()), func(earlier effect) bool {
			return !earlier.assigns && earlier.text != e.text && t.pending(earlier) && !t.deferredUse(earlier)
		})
	}
	return false
}

// deferredUse reports whether e's result is left to a deferred call, as in
// ctx, cancel := context.WithCancel(ctx); defer cancel().
func (t timeline) deferredUse(e effect) bool {
	return t.has(e.pos, t.wait.Pos(), func(later effect) bool { return later.deferred && slices.Contains(e.results, later.root) })
}

func (t timeline) isLocal(v types.Object) bool {
	return v.Pkg() == t.pkg.Types && v.Parent() != t.pkg.Types.Scope() && t.pkg.Fset.File(v.Pos()) == t.lines
}

// abandonsResource reports whether something that can be closed is made before
// the wait and used after it, with no deferred call on it.
func (t timeline) abandonsResource(body *ast.BlockStmt) bool {
	for n := range ast.Preorder(body) {
		id, ok := n.(*ast.Ident)
		if !ok || id.Pos() < t.wait.End() {
			continue
		}
		v, ok := t.pkg.TypesInfo.Uses[id].(*types.Var)
		if ok && !v.IsField() && body.Pos() < v.Pos() && v.Pos() < t.wait.Pos() && isResource(v.Type()) &&
			!t.has(v.Pos(), t.wait.Pos(), func(e effect) bool { return e.deferred && e.root == v }) {
			return true
		}
	}
	return false
}

func isResource(t types.Type) bool {
	if _, ok := t.Underlying().(*types.Signature); ok {
		return true // a cancel or an unlock function, as a rule
	}
	return slices.ContainsFunc([]string{"Close", "Stop", "Release", "Rollback", "Unlock", "End", "Body"}, func(name string) bool {
		member, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		return member != nil
	})
}

// awaitsCancellation reports whether the wait is meant to run after ctx has
// ended, as a grace period is. A select on ctx.Done would remove it.
func (f *file) awaitsCancellation(wait inspector.Cursor, ctx types.Object) bool {
	ended := regexp.MustCompile(`\b` + regexp.QuoteMeta(ctx.Name()) + `\.(Done|Err)\(\)`)
	for c := range wait.Enclosing() {
		switch n := c.Node().(type) {
		case *ast.FuncLit, *ast.FuncDecl:
			return false
		case *ast.CommClause:
			if n.Comm != nil && ended.MatchString(f.text(n.Comm)) {
				return true
			}
		case *ast.IfStmt:
			if ended.Match(f.src[f.lines.Offset(n.Pos()):f.lines.Offset(n.Body.Pos())]) {
				return true
			}
		}
		for earlier, ok := c.PrevSibling(); ok; earlier, ok = earlier.PrevSibling() {
			if f.passesOnDone(earlier.Node(), ended) {
				return true
			}
		}
	}
	return false
}

// passesOnDone reports whether a statement waits for Done and then carries on.
func (f *file) passesOnDone(stmt ast.Node, ended *regexp.Regexp) bool {
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		_, receives := stmt.X.(*ast.UnaryExpr)
		return receives && ended.MatchString(f.text(stmt))
	case *ast.SelectStmt:
		return slices.ContainsFunc(stmt.Body.List, func(s ast.Stmt) bool {
			clause, ok := s.(*ast.CommClause)
			return ok && clause.Comm != nil && ended.MatchString(f.text(clause.Comm)) && !slices.ContainsFunc(clause.Body, isReturn)
		})
	}
	return false
}

func isReturn(stmt ast.Stmt) bool {
	_, ok := stmt.(*ast.ReturnStmt)
	return ok
}
