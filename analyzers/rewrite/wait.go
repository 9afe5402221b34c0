package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// A wait is the code that a finding is about: a call, a receive or a select.
type wait struct {
	site Site
	at   inspector.Cursor
	// raw is the name of the function of package time or context that it calls, if any.
	raw  string
	call *ast.CallExpr
}

// waitsAt returns the waits that the findings are about.
func (p *planner) waitsAt(sites []Site) (waits []wait) {
	for _, site := range sites {
		f := p.byPath[site.Path]
		if f == nil {
			p.left[site] = OtherBuild
			continue
		}
		at, ok := p.waitAt(f.lines.Pos(site.Offset))
		if !ok {
			p.left[site] = NotACall
			continue
		}
		w := wait{site: site, at: at}
		if w.call, ok = at.Node().(*ast.CallExpr); ok {
			w.raw = p.rawName(w.call)
		}
		waits = append(waits, w)
	}
	return waits
}

// waitAt returns the innermost call, receive or select that begins at pos,
// or whose function does.
func (s *source) waitAt(pos token.Pos) (inspector.Cursor, bool) {
	inner, _ := s.root.FindByPos(pos, pos+1)
	for c := range inner.Enclosing() {
		switch n := c.Node().(type) {
		case *ast.CallExpr:
			return c, n.Fun.Pos() <= pos && pos < n.Fun.End()
		case *ast.UnaryExpr:
			return c, n.Op == token.ARROW
		case *ast.SelectStmt:
			return c, true
		case *ast.Ident, *ast.SelectorExpr, *ast.ParenExpr:
		default:
			return c, false
		}
	}
	return inner, false
}

// rawName returns the name of the function of package time or context that is called, or "".
func (s *source) rawName(call *ast.CallExpr) string {
	callee, ok := typeutil.Callee(s.Info, call).(*types.Func)
	if !ok || callee.Pkg() == nil || callee.Signature().Recv() != nil {
		return ""
	}
	if path := callee.Pkg().Path(); path != "time" && path != "context" {
		return ""
	}
	return callee.Name()
}

// fixWait fixes any wait but a call that makes a timer, which is moveTimers' to fix.
func (p *planner) fixWait(w wait) {
	var why Reason
	switch {
	case makesTimer(w.raw):
		return
	case w.raw == "Sleep":
		why = p.fixSleep(w)
	case w.raw != "":
		why = p.fixCall(w)
	case w.call != nil:
		why = p.fixClockSleep(w)
	default:
		why = p.fixReceive(w)
	}
	if why != "" {
		p.left[w.site] = why
	}
}

// fixCall moves a call whose results are the same on a Clock.
func (p *planner) fixCall(w wait) Reason {
	c, m, why := p.methodFor(w)
	f := p.newFix()
	if why == "" {
		f = p.fixWith(c)
		p.moved[w.call] = true
		p.replace(f, w.call.Fun, c.expr+"."+m.Name())
		f.resolves(w.site)
	}
	if w.raw != "After" || w.at.ParentEdgeKind() != edge.UnaryExpr_X || !isStatement(w.at.Parent()) {
		return why
	}
	// A receive from time.After is a sleep, with one finding for both faults.
	exit, stuck := p.exitAt(w.at.Parent().Parent())
	if stuck == "" {
		p.wrapInSelect(f, w.at.Parent().Parent(), exit, "")
		f.resolves(w.site)
	}
	return cmp.Or(why, stuck)
}

func (p *planner) fixSleep(w wait) Reason {
	if !isStatement(w.at) {
		return NotACall
	}
	stmt := w.at.Parent()
	w.raw = "After"
	c, m, raw := p.methodFor(w)
	exit, stuck := p.exitAt(stmt)
	switch {
	case stuck == "" && raw == "":
		f := p.fixWith(c)
		p.wrapInSelect(f, stmt, exit, "<-")
		p.replace(f, w.call.Fun, c.expr+"."+m.Name())
		f.resolves(w.site)
	case stuck == "":
		f := p.newFix()
		p.wrapInSelect(f, stmt, exit, "<-")
		p.replace(f, nameOf(w.call), "After")
		f.resolves(w.site)
	case stuck == NoContext && raw == "" && p.isOwn(c.typ):
		// It stays a wait that nothing cancels, but a test can now skip it.
		f := p.fixWith(c)
		p.replace(f, w.call.Fun, "<-"+c.expr+"."+m.Name())
		f.resolves(w.site)
	case stuck == NoContext:
		return cmp.Or(raw, stuck)
	}
	return cmp.Or(stuck, raw)
}

// fixClockSleep makes a Clock's own Sleep cancellable.
func (p *planner) fixClockSleep(w wait) Reason {
	method, ok := ast.Unparen(w.call.Fun).(*ast.SelectorExpr)
	if !ok || method.Sel.Name != "Sleep" || p.method(p.Info.TypeOf(method.X), "After") == nil {
		return WaitsElsewhere
	}
	if !isStatement(w.at) {
		return NotAStatement
	}
	exit, why := p.exitAt(w.at.Parent())
	if why == "" {
		f := p.newFix()
		p.wrapInSelect(f, w.at.Parent(), exit, "<-")
		p.replace(f, method.Sel, "After")
		f.resolves(w.site)
	}
	return why
}

// fixReceive gives a way out to a receive from a timer, or to a select.
func (p *planner) fixReceive(w wait) Reason {
	stmt, isSelect := selectOf(w.at)
	if !isSelect {
		if !isStatement(w.at) {
			return NotAStatement
		}
		stmt = w.at.Parent()
	}
	exit, why := p.exitAt(stmt)
	if why != "" {
		return why
	}
	f := p.newFix()
	f.resolves(w.site)
	if isSelect {
		p.addCase(f, stmt.Node().(*ast.SelectStmt), exit)
	} else {
		p.wrapInSelect(f, stmt, exit, "")
	}
	return ""
}

// selectOf returns the select that a node is, or is a case of.
func selectOf(at inspector.Cursor) (inspector.Cursor, bool) {
	if _, ok := at.Node().(*ast.SelectStmt); ok {
		return at, true
	}
	if at.Parent().ParentEdgeKind() == edge.CommClause_Comm {
		return at.Parent().Parent().Parent().Parent(), true
	}
	return at, false
}

// isStatement reports whether an expression is a statement, in a list of them.
func isStatement(at inspector.Cursor) bool {
	return at.ParentEdgeKind() == edge.ExprStmt_X && isListed(at.Parent())
}

func isListed(stmt inspector.Cursor) bool {
	kind := stmt.ParentEdgeKind()
	return kind == edge.BlockStmt_List || kind == edge.CaseClause_Body || kind == edge.CommClause_Body
}

// nameOf returns the last name of a call's function.
func nameOf(call *ast.CallExpr) ast.Node {
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		return selector.Sel
	}
	return call.Fun
}
