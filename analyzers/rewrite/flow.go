package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// A pool is the places between which timers flow: variables, fields, parameters and
// results, or the elements of those. They must all have one type.
type pool struct {
	mergedInto *pool
	why        Reason // why that type cannot change

	makers   []*ast.CallExpr     // the calls of package time that fill it
	types    []*ast.StarExpr     // where its type is spelled
	channels []*ast.SelectorExpr // where a timer's C is read
	methods  []inspector.Cursor  // where a timer's method is selected
}

func (p *pool) current() *pool {
	for p.mergedInto != nil {
		p = p.mergedInto
	}
	return p
}

func (p *pool) merge(other *pool) {
	p, other = p.current(), other.current()
	if p != other {
		p.why = cmp.Or(p.why, other.why)
		p.makers = append(p.makers, other.makers...)
		p.types = append(p.types, other.types...)
		p.channels = append(p.channels, other.channels...)
		p.methods = append(p.methods, other.methods...)
		other.mergedInto = p
	}
}

func (p *pool) pin(why Reason) {
	p = p.current()
	p.why = cmp.Or(p.why, why)
}

// flows sorts a package's timers and tickers into pools.
type flows struct {
	*source
	variables   map[*types.Var]*pool
	expressions map[ast.Expr]*pool
}

func findFlows(s *source) *flows {
	f := &flows{source: s, variables: map[*types.Var]*pool{}, expressions: map[ast.Expr]*pool{}}
	for at := range s.root.Preorder() {
		switch n := at.Node().(type) {
		case *ast.Field:
			f.declareField(at, n)
		case *ast.ValueSpec:
			f.declare(n.Type, n.Names)
			f.pinResults(n.Values, n.Names...)
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				if name, ok := target.(*ast.Ident); ok {
					f.pinResults(n.Rhs, name)
				}
			}
		case ast.Expr:
			if f.isValue(at, n) {
				f.follow(at, n)
			}
		}
	}
	return f
}

// pinResults pins the timers among some variables, if a call with several results sets them.
func (f *flows) pinResults(values []ast.Expr, names ...*ast.Ident) {
	if len(values) != 1 {
		return
	}
	_, isCall := ast.Unparen(values[0]).(*ast.CallExpr)
	_, isTuple := f.Info.TypeOf(values[0]).(*types.Tuple)
	for _, name := range names {
		if isCall && isTuple && holdsTimers(f.Info.TypeOf(name)) {
			f.of(name).pin(TimerEscapes)
		}
	}
}

func isTimer(t types.Type) bool { return is(t, "*time.Timer") || is(t, "*time.Ticker") }

// holdsTimers reports whether a type is a timer, or an unnamed container of them.
func holdsTimers(t types.Type) bool {
	if isTimer(t) {
		return true
	}
	container, ok := t.(interface{ Elem() types.Type })
	return ok && holdsTimers(container.Elem())
}

// isValue reports whether an expression yields timers, and is not just part of a name.
func (f *flows) isValue(at inspector.Cursor, e ast.Expr) bool {
	tv, ok := f.Info.Types[e]
	if tuple, isTuple := tv.Type.(*types.Tuple); isTuple && tuple.Len() > 0 {
		_, isCall := e.(*ast.CallExpr)
		return !isCall && holdsTimers(tuple.At(0).Type()) // v, ok := m[k]
	}
	return ok && tv.IsValue() && holdsTimers(tv.Type) && at.ParentEdgeKind() != edge.SelectorExpr_Sel
}

func (f *flows) ofVariable(v *types.Var) *pool {
	v = v.Origin()
	if f.variables[v] != nil {
		return f.variables[v].current()
	}
	p := &pool{}
	f.variables[v] = p
	isShared := v.IsField() || v.Parent() == f.Types.Scope()
	switch {
	case v.Pkg() != f.Types || v.Embedded() || !holdsTimers(v.Type()):
		p.why = TimerEscapes
	case isShared && v.Exported():
		p.why = TimerExported
	case isShared && f.unseenMentions(v.Name()):
		p.why = TimerUnseen
	}
	return p
}

func (s *source) unseenMentions(name string) bool {
	return slices.ContainsFunc(s.unseen(), func(f *ast.File) bool { return mentions(f, name) })
}

// declare notes where the type of some variables is spelled, and returns their pool.
func (f *flows) declare(typ ast.Expr, names []*ast.Ident) *pool {
	if typ == nil || !holdsTimers(f.Info.TypeOf(typ)) {
		return nil
	}
	p := f.ofType(typ)
	for _, name := range names {
		if v := f.variable(name); v != nil { // and not a type parameter
			p.merge(f.ofVariable(v))
		}
	}
	return p
}

func (f *flows) ofType(typ ast.Expr) *pool {
	for n := range ast.Preorder(typ) {
		if star, ok := n.(*ast.StarExpr); ok && isTimer(f.Info.TypeOf(star)) {
			return &pool{types: []*ast.StarExpr{star}}
		}
	}
	return &pool{why: TimerEscapes} // an alias
}

// declareField is declare for a struct's field, a parameter or a result.
func (f *flows) declareField(at inspector.Cursor, field *ast.Field) {
	p := f.declare(field.Type, field.Names)
	list := at.Parent()
	if p == nil || list.ParentEdgeKind() == edge.StructType_Fields {
		return
	}
	decl, ok := list.Parent().Parent().Node().(*ast.FuncDecl)
	if !ok {
		p.pin(TimerEscapes) // a function's value can go anywhere
		return
	}
	fn := f.Info.Defs[decl.Name].(*types.Func)
	p.pin(f.whyFixed(fn))
	for v := range fn.Signature().Results().Variables() {
		if field.Pos() <= v.Pos() && v.Pos() < field.End() { // it may have no name
			p.merge(f.ofVariable(v))
		}
	}
}

// whyFixed says why a function's signature cannot change, if it cannot.
func (f *flows) whyFixed(fn *types.Func) Reason {
	switch {
	case fn.Exported():
		return TimerExported
	case f.unseenMentions(fn.Name()):
		return TimerUnseen
	case fn.Signature().Recv() != nil && f.isInInterface(fn.Name()):
		return TimerEscapes
	}
	for at, id := range each[*ast.Ident](f.root) {
		if at.ParentEdgeKind() == edge.SelectorExpr_Sel {
			at = at.Parent()
		}
		if f.Info.Uses[id] == fn && at.ParentEdgeKind() != edge.CallExpr_Fun {
			return TimerEscapes
		}
	}
	return ""
}

// isInInterface reports whether an interface of the package has a method with some name.
func (s *source) isInInterface(name string) bool {
	for _, declared := range each[*ast.InterfaceType](s.root) {
		for _, method := range declared.Methods.List {
			if len(method.Names) == 1 && method.Names[0].Name == name {
				return true
			}
		}
	}
	return false
}

// of returns the pool that an expression's timers come from.
func (f *flows) of(e ast.Expr) *pool {
	if f.expressions[e] == nil {
		f.expressions[e] = f.origin(e)
	}
	return f.expressions[e].current()
}

func (f *flows) origin(e ast.Expr) *pool {
	if v := f.variable(e); v != nil {
		return f.ofVariable(v)
	}
	switch e := e.(type) {
	case *ast.Ident: // nil, or the blank name
		return &pool{}
	case *ast.ParenExpr:
		return f.of(e.X)
	case *ast.StarExpr:
		return f.of(e.X)
	case *ast.IndexExpr:
		return f.of(e.X)
	case *ast.SliceExpr:
		return f.of(e.X)
	case *ast.UnaryExpr:
		if holdsTimers(f.Info.TypeOf(e.X)) {
			return f.of(e.X)
		}
	case *ast.CompositeLit:
		if e.Type != nil && holdsTimers(f.Info.TypeOf(e)) {
			return f.ofType(e.Type)
		}
	case *ast.CallExpr:
		return f.ofCall(e)
	}
	return &pool{why: TimerEscapes}
}

func (f *flows) ofCall(call *ast.CallExpr) *pool {
	callee := typeutil.StaticCallee(f.Info, call)
	switch {
	case makesTimer(f.rawName(call)):
		return &pool{makers: []*ast.CallExpr{call}}
	case f.isBuiltin(call, "make"):
		return f.ofType(call.Args[0])
	case f.isBuiltin(call, "append"):
		return f.of(call.Args[0])
	case callee != nil && callee.Signature().Results().Len() == 1:
		return f.ofVariable(callee.Signature().Results().At(0))
	}
	return &pool{why: TimerEscapes}
}

// follow joins an expression's pool with the one that its value goes to.
func (f *flows) follow(at inspector.Cursor, e ast.Expr) {
	from := f.of(e)
	kind, i := at.ParentEdge()
	switch parent := at.Parent().Node().(type) {
	case *ast.ParenExpr, *ast.SliceExpr, *ast.ExprStmt:
	case *ast.IndexExpr, *ast.StarExpr, *ast.UnaryExpr:
		if kind == edge.IndexExpr_Index || !f.isValue(at.Parent(), parent.(ast.Expr)) {
			from.pin(TimerEscapes)
		}
	case *ast.SelectorExpr:
		f.followMember(from, at.Parent(), parent)
	case *ast.BinaryExpr:
		f.of(parent.X).merge(f.of(parent.Y))
	case *ast.SendStmt:
		f.of(parent.Chan).merge(f.of(parent.Value))
	case *ast.RangeStmt:
		if parent.Value != nil {
			from.merge(f.of(parent.Value))
		}
		if _, isChannel := f.Info.TypeOf(parent.X).(*types.Chan); isChannel && parent.Key != nil {
			from.merge(f.of(parent.Key))
		}
	case *ast.AssignStmt:
		switch {
		case kind == edge.AssignStmt_Rhs:
			from.merge(f.of(parent.Lhs[i]))
		case len(parent.Rhs) < len(parent.Lhs):
			from.merge(f.of(parent.Rhs[0]))
		}
	case *ast.ValueSpec:
		from.merge(f.of(parent.Names[i]))
	case *ast.KeyValueExpr:
		if v := f.variable(parent.Key); v != nil && v.IsField() && kind == edge.KeyValueExpr_Value {
			from.merge(f.ofVariable(v))
		} else {
			from.merge(f.of(at.Parent().Parent().Node().(ast.Expr)))
		}
	case *ast.CompositeLit:
		if members, ok := f.Info.TypeOf(parent).Underlying().(*types.Struct); ok {
			from.merge(f.ofVariable(members.Field(i)))
		} else {
			from.merge(f.of(parent))
		}
	case *ast.ReturnStmt:
		from.merge(f.ofResult(functionsAround(at)[0], i))
	case *ast.CallExpr:
		from.merge(f.ofArgument(parent, i))
	default:
		from.pin(TimerEscapes)
	}
}

func (f *flows) followMember(p *pool, at inspector.Cursor, member *ast.SelectorExpr) {
	if member.Sel.Name != "C" {
		p.methods = append(p.methods, at)
		return
	}
	p.channels = append(p.channels, member)
	address, ok := at.Parent().Node().(*ast.UnaryExpr)
	if ok && address.Op == token.AND || at.ParentEdgeKind() == edge.AssignStmt_Lhs {
		p.pin(TimerEscapes)
	}
}

func (f *flows) ofResult(fn function, i int) *pool {
	decl, ok := fn.at.Node().(*ast.FuncDecl)
	if !ok {
		return &pool{why: TimerEscapes}
	}
	results := f.Info.Defs[decl.Name].(*types.Func).Signature().Results()
	if results.Len() > 1 {
		return &pool{why: TimerEscapes}
	}
	return f.ofVariable(results.At(i))
}

func (f *flows) ofArgument(call *ast.CallExpr, i int) *pool {
	callee := typeutil.Callee(f.Info, call)
	if f.isBuiltin(call, "append") || f.isBuiltin(call, "copy") {
		return f.of(call.Args[0])
	}
	if _, ok := callee.(*types.Builtin); ok && callee.Pkg() == nil {
		return &pool{}
	}
	if fn, ok := callee.(*types.Func); ok && fn.Signature().Params().Len() > 0 {
		params := fn.Signature().Params()
		return f.ofVariable(params.At(min(i, params.Len()-1)))
	}
	return &pool{why: TimerEscapes}
}
