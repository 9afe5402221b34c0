package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// This file decides whether a Clock, or the receiver that holds it, may be nil.
// A fix must not turn a wait that works into a panic.

// mayBeNil reports whether a Clock's zero value is of no use. That of a struct is, unless
// it is made of other things than [clock.OrReal] is.
func mayBeNil(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return !ok || s.NumFields() > 0 && (namedOf(t) == nil || namedOf(t).Name() != zeroClock)
}

func (s *source) paramMayBeNil(param *types.Var, fn function) bool {
	return mayBeNil(param.Type()) && (s.isTestedForNil(param, fn.at) || s.isGivenNil(param.Type()) || s.embedsNil(param.Type()))
}

// embedsNil reports whether a type has a Clock's methods from an embedded field that may be nil.
func (s *source) embedsNil(t types.Type) bool {
	owner := namedOf(t)
	return owner != nil && slices.ContainsFunc(s.clockFields(owner), func(field *types.Var) bool {
		return field.Embedded() && s.fieldMayBeNil(owner, field)
	})
}

// isAssigned reports whether code gives a variable another value.
func (s *source) isAssigned(v *types.Var, code inspector.Cursor) bool {
	for _, assignment := range each[*ast.AssignStmt](code) {
		if slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool { return s.variable(target) == v }) {
			return true
		}
	}
	return false
}

// isGivenNil reports whether a call in the package passes nil for a parameter of a type.
func (s *source) isGivenNil(t types.Type) bool {
	for _, call := range each[*ast.CallExpr](s.root) {
		signature, ok := s.Info.TypeOf(call.Fun).(*types.Signature)
		for i, arg := range call.Args {
			if ok && i < signature.Params().Len() && s.isNil(arg) && types.Identical(signature.Params().At(i).Type(), t) {
				return true
			}
		}
	}
	return false
}

// receiverMayBeNil reports whether a method might reach pos with a nil receiver, or with
// another than it was called on. With mustUse, so might one that never uses its receiver.
func (s *source) receiverMayBeNil(receiver *types.Var, fn function, pos token.Pos, mustUse bool) bool {
	if s.isAssigned(receiver, fn.at) {
		return true
	}
	if _, ok := receiver.Type().(*types.Pointer); !ok {
		return false
	}
	rest := slices.Collect(fn.at.ChildAt(edge.FuncDecl_Body, -1).Children())
	if len(rest) > 0 && s.returnsIfNil(rest[0].Node(), receiver) {
		return pos < rest[0].Node().End()
	}
	used := false
	for _, stmt := range rest {
		if s.isTestedForNil(receiver, stmt) {
			return true
		}
		for _, selector := range each[*ast.SelectorExpr](stmt) {
			used = used || s.variable(selector.X) == receiver && !s.allowsNil(s.Info.Uses[selector.Sel])
		}
	}
	return mustUse && !used
}

// allowsNil reports whether a member is a method of this package that tests its receiver for nil.
func (s *source) allowsNil(member types.Object) bool {
	method, ok := member.(*types.Func)
	if !ok || method.Pkg() != s.Types {
		return false
	}
	name, _ := s.root.FindByPos(method.Pos(), method.Pos()+1)
	return s.isTestedForNil(method.Origin().Signature().Recv(), name.Parent())
}

// returnsIfNil reports whether a statement is "if v == nil { return }".
func (s *source) returnsIfNil(n ast.Node, v *types.Var) bool {
	guard, ok := n.(*ast.IfStmt)
	return ok && s.testsForNil(guard, v) && len(guard.Body.List) == 1 && isReturn(guard.Body.List[0]) && guard.Else == nil
}

// testsForNil reports whether an if statement's condition is "v == nil".
func (s *source) testsForNil(guard *ast.IfStmt, v *types.Var) bool {
	operand := s.comparedWithNil(guard.Cond)
	return operand != nil && s.variable(operand) == v && ast.Unparen(guard.Cond).(*ast.BinaryExpr).Op == token.EQL
}

// fieldMayBeNil reports whether a value of a type may be in use without its Clock.
func (s *source) fieldMayBeNil(owner *types.TypeName, field *types.Var) bool {
	if !mayBeNil(field.Type()) {
		return false
	}
	defaulted := false
	for at, test := range each[*ast.BinaryExpr](s.root) {
		if operand := s.comparedWithNil(test); operand != nil && s.variable(operand) == field {
			guard, ok := at.Parent().Node().(*ast.IfStmt)
			if !ok || !s.setsDefault(guard, field) || isInMethod(at) {
				return true
			}
			defaulted = true
		}
	}
	made := 0
	for at := range s.root.Preorder((*ast.CompositeLit)(nil), (*ast.CallExpr)(nil), (*ast.ValueSpec)(nil), (*ast.Field)(nil)) {
		if s.makes(at, owner) {
			made++
			if !s.isSetAt(at, owner, field) {
				return true
			}
		}
	}
	// Where other packages set the field, only its use so far shows that they must.
	setElsewhere := made == 0 || field.Exported() && owner.Exported()
	if (setElsewhere || !defaulted && s.isCopiedFromField(field)) && !s.isCalled(field) {
		return true
	}
	return !defaulted && s.isGivenNil(field.Type()) || s.unseenMakes(owner)
}

// isCopiedFromField reports whether a field is given the value of another, such as
// an option, which nobody need have set.
func (s *source) isCopiedFromField(field *types.Var) bool {
	for at := range s.root.Preorder((*ast.AssignStmt)(nil), (*ast.KeyValueExpr)(nil)) {
		for to, from := range s.assignments(at.Node()) {
			if v := s.variable(from); s.variable(to) == field && v != nil && v.IsField() && v != field && !s.isCalled(v) {
				return true
			}
		}
	}
	return false
}

func isInMethod(at inspector.Cursor) bool {
	return slices.ContainsFunc(functionsAround(at), func(fn function) bool { return fn.receiver != nil })
}

// makes reports whether a node brings a value of a type into being.
func (s *source) makes(at inspector.Cursor, t *types.TypeName) bool {
	isValue := func(e ast.Expr) bool {
		return e != nil && isOrHasElement(s.Info.TypeOf(e), t)
	}
	switch n := at.Node().(type) {
	case *ast.CompositeLit:
		return namedOf(s.Info.TypeOf(n)) == t
	case *ast.CallExpr:
		if s.isBuiltin(n, "make") {
			slice, ok := s.Info.TypeOf(n).Underlying().(*types.Slice)
			return ok && isOrHasElement(slice.Elem(), t) && s.text(n.Args[1]) != "0"
		}
		return s.isBuiltin(n, "new") && s.Info.Types[n.Args[0]].IsType() && isValue(n.Args[0])
	case *ast.ValueSpec:
		return n.Values == nil && isValue(n.Type)
	case *ast.Field:
		kind := at.Parent().ParentEdgeKind()
		return (kind == edge.StructType_Fields || kind == edge.FuncType_Results && n.Names != nil) && isValue(n.Type)
	}
	return false
}

// isOrHasElement reports whether a type is the named one, or an array of that.
func isOrHasElement(t types.Type, named *types.TypeName) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Array:
		return isOrHasElement(t.Elem(), named)
	case *types.Named:
		return t.Origin().Obj() == named
	}
	return false
}

func (s *source) isBuiltin(call *ast.CallExpr, name string) bool {
	id, ok := ast.Unparen(call.Fun).(*ast.Ident)
	return ok && s.Info.Uses[id] == types.Universe.Lookup(name)
}

// isSetAt reports whether a literal sets a field, or the function around it does
// before it calls a method of the owner or returns one.
func (s *source) isSetAt(made inspector.Cursor, owner *types.TypeName, field *types.Var) bool {
	if literal, ok := made.Node().(*ast.CompositeLit); ok {
		for _, element := range literal.Elts {
			pair, isKeyed := element.(*ast.KeyValueExpr)
			if !isKeyed {
				return !slices.ContainsFunc(literal.Elts, s.isNil)
			}
			if s.variable(pair.Key) == field {
				return !s.isNil(pair.Value)
			}
		}
	}
	fns := functionsAround(made)
	if len(fns) == 0 || fns[0].body == nil {
		return false
	}
	for _, stmt := range fns[0].body.List {
		guard, isIf := stmt.(*ast.IfStmt)
		switch {
		case stmt.End() < made.Node().Pos():
		case stmt.Pos() > made.Node().Pos() && (s.assigns(stmt, field) || isIf && s.setsDefault(guard, field)):
			return true
		case s.putsToUse(stmt, owner):
			return false
		}
	}
	return false
}

// putsToUse reports whether a statement names a method of a type, or returns a value of it.
func (s *source) putsToUse(stmt ast.Stmt, t *types.TypeName) bool {
	isOfType := func(e ast.Expr) bool { return namedOf(s.Info.TypeOf(e)) == t }
	for n := range ast.Preorder(stmt) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if s.variable(n) == nil && isOfType(n.X) {
				return true
			}
		case *ast.ReturnStmt:
			if slices.ContainsFunc(n.Results, isOfType) {
				return true
			}
		}
	}
	return false
}

// setsDefault reports whether a statement is "if x.field == nil { x.field = … }".
func (s *source) setsDefault(guard *ast.IfStmt, field *types.Var) bool {
	return s.testsForNil(guard, field) && slices.ContainsFunc(guard.Body.List, func(stmt ast.Stmt) bool { return s.assigns(stmt, field) })
}

func (s *source) assigns(stmt ast.Stmt, field *types.Var) bool {
	assignment, ok := stmt.(*ast.AssignStmt)
	return ok && slices.ContainsFunc(assignment.Lhs, func(e ast.Expr) bool { return s.variable(e) == field }) && !slices.ContainsFunc(assignment.Rhs, s.isNil)
}

// isCalled reports whether the package calls a method of a field.
func (s *source) isCalled(field *types.Var) bool {
	for _, call := range each[*ast.CallExpr](s.root) {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && s.variable(method.X) == field {
			return true
		}
	}
	return false
}

func (s *source) unseenMakes(t *types.TypeName) bool {
	for n := range s.unseenNodes() {
		var made ast.Expr
		switch n := n.(type) {
		case *ast.CompositeLit:
			made = n.Type
		case *ast.ValueSpec:
			if _, isPointer := n.Type.(*ast.StarExpr); !isPointer {
				made = n.Type
			}
		case *ast.CallExpr:
			if isName(n.Fun, "new") {
				made = n
			}
		}
		if mentions(made, t.Name()) {
			return true
		}
	}
	return false
}

// mentions reports whether a name stands in some syntax, which may be nil.
func mentions(syntax ast.Node, name string) bool {
	if syntax == nil {
		return false
	}
	for n := range ast.Preorder(syntax) {
		if id, ok := n.(*ast.Ident); ok && id.Name == name {
			return true
		}
	}
	return false
}
