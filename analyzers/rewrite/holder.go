package rewrite

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// zeroClock is the type of the field that a struct is given.
const zeroClock = "OrReal"

// A holder is a type whose methods can reach a Clock through a field, unless why says otherwise.
type holder struct {
	name  *types.TypeName
	field string
	typ   types.Type
	isNew bool // the field has yet to be added
	why   Reason

	fix *fix // nil until something uses the field
}

func (h *holder) clockOf(owner string) (clock, Reason) {
	return clock{expr: owner + "." + h.field, typ: h.typ, holder: h}, h.why
}

func (p *planner) holderOf(t *types.TypeName) *holder {
	if p.holders[t] != nil {
		return p.holders[t]
	}
	h := &holder{name: t}
	p.holders[t] = h
	switch clocks := p.clockFields(t); {
	case len(clocks) > 1:
		h.why = TwoClocks
	case len(clocks) == 0 && p.own == nil:
		h.why = NoClock
	case p.unseenDeclares(t.Name()):
		h.why = VariesByBuild
	case len(clocks) == 0:
		h.field, h.typ, h.isNew = p.freeName(t), p.own.Scope().Lookup(zeroClock).Type(), true
		h.why = p.whyNoField(h)
	case p.fieldMayBeNil(t, clocks[0]) || p.embedsNil(clocks[0].Type()):
		h.why = ClockMayBeNil
	default:
		h.field, h.typ = clocks[0].Name(), clocks[0].Type()
	}
	return h
}

func (s *source) clockFields(t *types.TypeName) (clocks []*types.Var) {
	if members, ok := t.Type().Underlying().(*types.Struct); ok {
		for field := range members.Fields() {
			if field.Name() != "_" && (field.Exported() || field.Pkg() == s.Types) && s.isClock(field.Type()) {
				clocks = append(clocks, field)
			}
		}
	}
	return clocks
}

// freeName returns a name for the field that no member has, or "".
func (s *source) freeName(t *types.TypeName) string {
	for _, name := range []string{"clock", "clk"} {
		member, _, _ := types.LookupFieldOrMethod(t.Type(), true, s.Types, name)
		if member == nil && !s.unseenMethod(t, name) && !s.wouldHide(t, name) {
			return name
		}
	}
	return ""
}

// wouldHide reports whether a new field would compete with a promoted member that code
// selects, in a type that embeds both.
func (s *source) wouldHide(t *types.TypeName, name string) bool {
	for selector, selection := range s.Info.Selections {
		if selector.Sel.Name == name && len(selection.Index()) > 1 && embeds(selection.Recv(), t, len(selection.Index())-1) {
			return true
		}
	}
	return false
}

// embeds reports whether a type embeds another, within some number of levels.
func embeds(outer types.Type, t *types.TypeName, depth int) bool {
	if pointer, ok := outer.Underlying().(*types.Pointer); ok {
		outer = pointer.Elem()
	}
	members, ok := outer.Underlying().(*types.Struct)
	if !ok || depth == 0 {
		return false
	}
	for field := range members.Fields() {
		if field.Embedded() && (sharesStruct(field.Type(), t) || embeds(field.Type(), t, depth-1)) {
			return true
		}
	}
	return false
}

func (s *source) unseenMethod(t *types.TypeName, name string) bool {
	for n := range s.unseenNodes() {
		if fn, ok := n.(*ast.FuncDecl); ok && fn.Recv != nil && fn.Name.Name == name && mentions(fn.Recv, t.Name()) {
			return true
		}
	}
	return false
}

// structOf returns the struct that a type is declared as, or nil.
func (s *source) structOf(t *types.TypeName) *ast.StructType {
	name, _ := s.root.FindByPos(t.Pos(), t.Pos()+1)
	spec, _ := name.Parent().Node().(*ast.TypeSpec)
	members, _ := spec.Type.(*ast.StructType)
	return members
}

// whyNoField says how one more field could change what a program does.
func (s *source) whyNoField(h *holder) Reason {
	if s.structOf(h.name) == nil {
		return NotAStruct
	}
	members := slices.Collect(h.name.Type().Underlying().(*types.Struct).Fields())
	switch {
	case !slices.ContainsFunc(members, func(v *types.Var) bool { return !v.Exported() }):
		return OnlyExported
	case h.field == "":
		return NameTaken
	case s.hasUnkeyedLiteral(h.name):
		return Unkeyed
	case s.dependsOnLayout(h.name) || slices.ContainsFunc(members, func(v *types.Var) bool { return is(v.Type(), "structs.HostLayout") }):
		return Converted
	case s.isOverwritten(h.name):
		return Overwritten
	}
	return ""
}

// isOverwritten reports whether a value of the type is replaced as a whole where it may be
// shared. That writes the new field too, which methods read without a lock.
func (s *source) isOverwritten(t *types.TypeName) bool {
	for _, assignment := range each[*ast.AssignStmt](s.root) {
		for _, target := range assignment.Lhs {
			if typ := s.Info.TypeOf(target); typ != nil && holdsInline(typ, t, false) && s.mayBeShared(target) {
				return true
			}
		}
	}
	return false
}

// mayBeShared reports whether a place is neither a local variable nor an element of a map.
func (s *source) mayBeShared(place ast.Expr) bool {
	switch place := ast.Unparen(place).(type) {
	case *ast.Ident:
		v := s.variable(place)
		return v != nil && v.Parent() == s.Types.Scope()
	case *ast.IndexExpr:
		_, isMap := s.Info.TypeOf(place.X).Underlying().(*types.Map)
		return !isMap
	}
	return true
}

// sharesStruct reports whether t is the named type, or is declared as it.
func sharesStruct(t types.Type, named *types.TypeName) bool {
	other := namedOf(t)
	return other != nil && other.Type().Underlying() == named.Type().Underlying()
}

func isUnkeyed(literal *ast.CompositeLit) bool {
	if len(literal.Elts) == 0 {
		return false
	}
	_, keyed := literal.Elts[0].(*ast.KeyValueExpr)
	return !keyed
}

func (s *source) hasUnkeyedLiteral(t *types.TypeName) bool {
	for _, literal := range each[*ast.CompositeLit](s.root) {
		if isUnkeyed(literal) && sharesStruct(s.Info.TypeOf(literal), t) {
			return true
		}
	}
	for n := range s.unseenNodes() {
		outer, ok := n.(*ast.CompositeLit)
		if !ok || !mentions(outer.Type, t.Name()) {
			continue
		}
		for n := range ast.Preorder(outer) {
			// Without types, any literal whose type is left out may be of this one.
			if literal, ok := n.(*ast.CompositeLit); ok && isUnkeyed(literal) && (literal.Type == nil || isName(literal.Type, t.Name())) {
				return true
			}
		}
	}
	return false
}

// isName reports whether an expression is a name, or a pointer type to it.
func isName(e ast.Expr, name string) bool {
	if pointer, ok := ast.Unparen(e).(*ast.StarExpr); ok {
		e = pointer.X
	}
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == name
}

// dependsOnLayout reports whether a value that holds the type is converted to another
// struct, or is given to package unsafe or encoding/binary.
func (s *source) dependsOnLayout(t *types.TypeName) bool {
	for _, call := range each[*ast.CallExpr](s.root) {
		if len(call.Args) == 1 && s.Info.Types[call.Fun].IsType() {
			from, to := s.Info.TypeOf(call.Args[0]), s.Info.TypeOf(call)
			if changesType(from, to, t) || changesType(to, from, t) {
				return true
			}
		}
		callee := typeutil.Callee(s.Info, call)
		if callee == nil || callee.Pkg() == nil || callee.Pkg() != types.Unsafe && callee.Pkg().Path() != "encoding/binary" {
			continue
		}
		if slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return holdsInline(s.Info.TypeOf(arg), t, true) }) {
			return true
		}
	}
	for n := range s.unseenNodes() {
		if call, ok := n.(*ast.CallExpr); ok && (isName(call.Fun, t.Name()) || mentions(call.Fun, "unsafe") && mentions(call, t.Name())) {
			return true
		}
	}
	return false
}

// changesType reports whether a conversion takes the type to one that would not get the field.
func changesType(from, to types.Type, t *types.TypeName) bool {
	if !holdsInline(from, t, true) || sharesStruct(to, t) || types.Identical(from, to) {
		return false
	}
	return !types.IsInterface(to) && !is(to, "untyped nil")
}

// holdsInline reports whether the memory of a value holds a t. With indirect, that of
// what the value points to counts too.
func holdsInline(value types.Type, t *types.TypeName, indirect bool) bool {
	switch u := value.Underlying().(type) {
	case *types.Pointer:
		return indirect && holdsInline(u.Elem(), t, false)
	case *types.Slice:
		return indirect && holdsInline(u.Elem(), t, false)
	case *types.Array:
		return holdsInline(u.Elem(), t, false)
	case *types.Struct:
		for field := range u.Fields() {
			if holdsInline(field.Type(), t, false) {
				return true
			}
		}
	}
	return sharesStruct(value, t)
}

// completeHolder adds a field that has come into use, and has the type's methods read its time.
func (p *planner) completeHolder(h *holder) {
	if h.fix == nil {
		return
	}
	p.moveNow(h)
	if !h.isNew {
		return
	}
	// It goes last, so that the others keep their offsets, which atomic values may need.
	list := p.structOf(h.name).Fields
	file, field := p.fileOf(list.Closing), h.field+" "+p.spell(h.fix, h.typ, list.Closing)
	line := linesOf(file.src, file.lines.Offset(list.Closing), file.lines.Offset(list.Closing))
	if file.lineOf(list.List[len(list.List)-1].End()) == file.lineOf(list.Closing) {
		p.insert(h.fix, list.Closing, "; "+field+" ")
		return
	}
	p.insert(h.fix, file.lines.Pos(line.start), line.newline+line.indent+"\t"+field+line.newline)
}
