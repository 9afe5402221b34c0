package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// skipsCleanUp reports whether a return at the wait might leave something
// undone that the function undoes today. No analysis can be certain of that,
// so it says yes unless what follows the wait looks like more work.
func (f *file) skipsCleanUp(fn function, wait inspector.Cursor) bool {
	t := timeline{file: f, body: fn.body, wait: wait.Node(), loop: wait.Node()}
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
	return t.holdsLock() || t.abandonsResource() || slices.ContainsFunc(t.effects, t.isOwed)
}

// A timeline is a function's effects, in source order, around one wait.
type timeline struct {
	*file
	body    *ast.BlockStmt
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
		if later.deferred {
			// One in a branch that e is not part of may never be reached.
			return later.subject == e.subject && later.block.Pos() <= e.pos && later.releases
		}
		return later.subject == e.subject && later.releases && later.block == e.block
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
	if e.pos < t.loop.Pos() || e.pos < t.wait.Pos() && e.deferred || e.root != nil && e.root.Pos() >= from && t.isLocal(e.root) && (!e.releases || t.isMade(e.root)) {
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
	case !e.bare && e.pos < t.wait.Pos() && t.wait.End() <= e.block.End():
		return false // the attempt that the loop retries, which has already been made
	case e.acts:
		// Any call may be what a bare one undoes. One whose error counts is
		// more often the work itself, unless it follows another such action.
		return t.has(0, min(from, t.wait.Pos()), func(earlier effect) bool {
			return !earlier.assigns && (e.bare || earlier.acts) && earlier.text != e.text && t.pending(earlier) && !t.deferredUse(earlier)
		})
	}
	return false
}

// deferredUse reports whether e's result is left to a deferred call, as in
// ctx, cancel := context.WithCancel(ctx); defer cancel().
func (t timeline) deferredUse(e effect) bool {
	return t.has(e.pos, t.wait.Pos(), func(later effect) bool {
		return later.deferred && slices.ContainsFunc(e.results, func(v types.Object) bool {
			return v == later.root || later.releases && slices.Contains(later.args, v)
		})
	})
}

func (t timeline) isLocal(v types.Object) bool {
	return v.Pkg() == t.pkg.Types && v.Parent() != t.pkg.Types.Scope() && t.pkg.Fset.File(v.Pos()) == t.lines
}

// isMade reports whether v is declared as a call's result, and so is not just
// another name for something older, as a range variable is.
func (t timeline) isMade(v types.Object) bool {
	for n := range ast.Preorder(t.body) {
		if assign, ok := n.(*ast.AssignStmt); ok && assign.Pos() <= v.Pos() && v.Pos() < assign.TokPos {
			_, isCall := assign.Rhs[0].(*ast.CallExpr)
			return isCall
		}
	}
	return false
}

// abandonsResource reports whether something that can be closed is made before
// the wait and used after it, with no deferred call on it.
func (t timeline) abandonsResource() bool {
	for n := range ast.Preorder(t.body) {
		id, ok := n.(*ast.Ident)
		if !ok || id.Pos() < t.wait.End() {
			continue
		}
		v, ok := t.pkg.TypesInfo.Uses[id].(*types.Var)
		if ok && !v.IsField() && t.body.Pos() < v.Pos() && v.Pos() < t.wait.Pos() && isResource(v.Type()) &&
			!t.has(v.Pos(), t.wait.Pos(), func(e effect) bool { return e.deferred && e.root == v }) {
			return true
		}
	}
	return false
}

func isResource(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Signature:
		return true // a cancel or an unlock function, as a rule
	case *types.Chan:
		return u.Dir() == types.SendRecv // a goroutine may be left blocked on it
	case *types.Slice:
		if isClosable(u.Elem()) {
			return true
		}
	}
	return isClosable(t)
}

func isClosable(t types.Type) bool {
	return slices.ContainsFunc([]string{"Close", "Stop", "Release", "Rollback", "Unlock", "End", "Body"}, func(name string) bool {
		member, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		return member != nil
	})
}
