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
	return mayBeNil(param.Type()) && (s.isTestedForNil(param, fn.at) || s.isGivenNil(param.Type()))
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

// receiverMayBeNil reports whether a method might work on a nil receiver. One that
// never uses its receiver does, though not if that is meant to hold a Clock.
func (s *source) receiverMayBeNil(receiver *types.Var, fn function, mustUse bool) bool {
	if _, ok := receiver.Type().(*types.Pointer); !ok {
		return false
	}
	rest := slices.Collect(fn.at.ChildAt(edge.FuncDecl_Body, -1).Children())
	if len(rest) > 0 && s.returnsIfNil(rest[0].Node(), receiver) {
		rest = rest[1:]
	}
	used := false
	for _, stmt := range rest {
		if s.isTestedForNil(receiver, stmt) {
			return true
		}
		for _, selector := range each[*ast.SelectorExpr](stmt) {
			used = used || s.variable(selector.X) == receiver
		}
	}
	return mustUse && !used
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
			if !ok || !s.setsDefault(guard, field) || functionsAround(at)[0].receiver != nil {
				return true
			}
			defaulted = true
		}
	}
	made := 0
	for at := range s.root.Preorder((*ast.CompositeLit)(nil), (*ast.CallExpr)(nil), (*ast.ValueSpec)(nil), (*ast.Field)(nil)) {
		if s.makes(at, owner) {
			made++
			if !s.isSetAt(at, field) {
				return true
			}
		}
	}
	// Where other packages set the field, only its use so far shows that they must.
	setElsewhere := made == 0 || field.Exported() && owner.Exported()
	return setElsewhere && !s.isCalled(field) || !defaulted && s.isGivenNil(field.Type()) || s.unseenMakes(owner)
}

// makes reports whether a node brings a value of a type into being.
func (s *source) makes(at inspector.Cursor, t *types.TypeName) bool {
	isValue := func(e ast.Expr) bool {
		_, isPointer := s.Info.TypeOf(e).(*types.Pointer)
		return e != nil && !isPointer && namedOf(s.Info.TypeOf(e)) == t
	}
	switch n := at.Node().(type) {
	case *ast.CompositeLit:
		return namedOf(s.Info.TypeOf(n)) == t
	case *ast.CallExpr:
		return s.isBuiltin(n, "new") && s.Info.Types[n.Args[0]].IsType() && isValue(n.Args[0])
	case *ast.ValueSpec:
		return n.Values == nil && isValue(n.Type)
	case *ast.Field:
		return at.Parent().ParentEdgeKind() == edge.StructType_Fields && isValue(n.Type)
	}
	return false
}

func (s *source) isBuiltin(call *ast.CallExpr, name string) bool {
	id, ok := ast.Unparen(call.Fun).(*ast.Ident)
	return ok && s.Info.Uses[id] == types.Universe.Lookup(name)
}

// isSetAt reports whether a literal sets a field, or the function around it always does.
func (s *source) isSetAt(made inspector.Cursor, field *types.Var) bool {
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
	return len(fns) > 0 && slices.ContainsFunc(fns[0].body.List, func(stmt ast.Stmt) bool {
		guard, ok := stmt.(*ast.IfStmt)
		return stmt.Pos() > made.Node().Pos() && (s.assigns(stmt, field) || ok && s.setsDefault(guard, field))
	})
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
		if literal, ok := n.(*ast.CompositeLit); ok && mentions(literal.Type, t.Name()) {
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
