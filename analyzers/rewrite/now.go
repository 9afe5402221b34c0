package rewrite

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// moveNow has a type's methods tell the time by the Clock on which they now wait.
func (p *planner) moveNow(h *holder) {
	for method, decl := range each[*ast.FuncDecl](p.root) {
		if decl.Recv == nil || namedOf(p.Info.TypeOf(decl.Recv.List[0].Type)) != h.name || p.isTest(decl.Pos()) || p.fileOf(decl.Pos()).isGenerated {
			continue
		}
		for at, call := range each[*ast.CallExpr](method) {
			name := p.rawName(call)
			if name != "Now" && name != "Since" && name != "Until" || p.isKept(call.Pos()) || p.realTimes()[call] {
				continue
			}
			if c, why := p.clockAt(at); why == "" && c.holder == h {
				p.moveReading(c, call, name)
			}
		}
	}
}

func (p *planner) moveReading(c clock, call *ast.CallExpr, name string) {
	f := c.holder.fix
	switch {
	case p.method(c.typ, name) != nil:
		p.replace(f, call.Fun, c.expr+"."+name)
	case p.method(c.typ, "Now") == nil:
	case name == "Since":
		p.replace(f, call.Fun, c.expr+".Now().Sub")
	case name == "Until" && p.variable(call.Args[0]) != nil:
		p.edit(f, call.Pos(), call.Args[0].Pos(), "")
		p.edit(f, call.Args[0].End(), call.Rparen, ".Sub("+c.expr+".Now()")
	}
}

// realTimes returns the calls whose times may become the deadline of a socket or a
// file, and those that measure the time to one. The system compares a deadline with the real time.
func (p *planner) realTimes() map[*ast.CallExpr]bool {
	if p.deadlines != nil {
		return p.deadlines
	}
	p.deadlines = map[*ast.CallExpr]bool{}
	values, pending := p.timeFlows()
	reached := map[types.Object]bool{}
	for len(pending) > 0 {
		e := pending[0]
		pending = pending[1:]
		ast.Inspect(e, func(n ast.Node) bool {
			var holder types.Object
			switch n := n.(type) {
			case *ast.CallExpr:
				p.deadlines[n] = true
				holder = typeutil.Callee(p.Info, n)
			case *ast.Ident:
				holder = p.Info.Uses[n]
			}
			pending = append(pending, values[holder]...)
			delete(values, holder)
			reached[holder] = true
			e, ok := n.(ast.Expr)
			return !ok || !is(p.Info.TypeOf(e), typeDuration) // a duration is the same on any clock
		})
	}
	for _, call := range each[*ast.CallExpr](p.root) {
		if name := p.rawName(call); name != "Since" && name != "Until" {
			continue
		}
		if v := p.variable(call.Args[0]); v != nil && reached[v] {
			p.deadlines[call] = true
		}
	}
	return p.deadlines
}

// timeFlows returns the times that each variable is given or each function returns,
// and those that are used as deadlines.
func (p *planner) timeFlows() (values map[types.Object][]ast.Expr, deadlines []ast.Expr) {
	values = map[types.Object][]ast.Expr{}
	give := func(to types.Object, value ast.Expr) {
		if !is(p.Info.TypeOf(value), typeTime) {
			return
		}
		values[to] = append(values[to], value)
		if to.Pkg() != nil && to.Pkg().Path() == "net" { // Dialer.Deadline
			deadlines = append(deadlines, value)
		}
	}
	for at := range p.root.Preorder() {
		for to, value := range p.assignments(at.Node()) {
			if v := p.variable(to); v != nil {
				give(v, value)
			}
		}
		switch n := at.Node().(type) {
		case *ast.ReturnStmt:
			if decl, ok := functionsAround(at)[0].at.Node().(*ast.FuncDecl); ok {
				for _, result := range n.Results {
					give(p.Info.Defs[decl.Name], result)
				}
			}
		case *ast.CallExpr:
			callee, ok := typeutil.Callee(p.Info, n).(*types.Func)
			if !ok {
				continue
			}
			if setsDeadline(callee) || p.rawName(n) == "WithDeadline" && !p.moved[n] {
				deadlines = append(deadlines, n.Args...)
			}
			for i, param := range slices.Collect(callee.Signature().Params().Variables()) {
				if i >= len(n.Args) {
					break
				}
				give(param, n.Args[i])
				if p.takesUnseenDeadline(callee, param) {
					deadlines = append(deadlines, n.Args[i])
				}
			}
		}
	}
	return values, deadlines
}

// setsDeadline reports whether a method is one of those that [net.Conn] has for deadlines.
func setsDeadline(m *types.Func) bool {
	return m.Signature().Recv() != nil && strings.HasPrefix(m.Name(), "Set") && strings.HasSuffix(m.Name(), "Deadline")
}

// takesUnseenDeadline reports whether a parameter is a deadline for code that is not in
// sight, and so may reach a socket, as that of a WebSocket's WriteControl does.
func (p *planner) takesUnseenDeadline(callee *types.Func, param *types.Var) bool {
	recv := callee.Signature().Recv()
	unseen := callee.Pkg() != p.Types || recv != nil && types.IsInterface(recv.Type())
	isDeadline := is(param.Type(), typeTime) && strings.Contains(strings.ToLower(param.Name()), "deadline")
	return unseen && isDeadline && callee.Name() != "WithDeadline"
}

// assignments yields each destination of a statement or a literal's element, with its value.
func (s *source) assignments(n ast.Node) iter.Seq2[ast.Expr, ast.Expr] {
	var to, from []ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		to, from = n.Lhs, n.Rhs
	case *ast.KeyValueExpr:
		to, from = []ast.Expr{n.Key}, []ast.Expr{n.Value}
	case *ast.ValueSpec:
		for _, name := range n.Names {
			to = append(to, name)
		}
		from = n.Values
	}
	return func(yield func(ast.Expr, ast.Expr) bool) {
		for i := range from {
			if len(to) != len(from) || !yield(to[i], from[i]) {
				return
			}
		}
	}
}
