package timing

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
)

// isCalledInBubble reports whether the function that an expression gives, or
// those that it holds, are called only in bubbles. With callingAgain it asks
// that of the function that they return.
func (t *tracer) isCalledInBubble(u *unit, at inspector.Cursor, how use) bool {
	return t.runsInBubble(u, at) || t.leadsToBubble(u, at, how)
}

// leadsToBubble follows a value one step, to what the code around it does with it.
func (t *tracer) leadsToBubble(u *unit, at inspector.Cursor, how use) bool {
	if isIdle(at) {
		return true
	}
	kind, i := at.ParentEdge()
	parent := at.Parent()
	switch kind {
	case edge.ParenExpr_X, edge.IndexExpr_X, edge.IndexListExpr_X, edge.SliceExpr_X, edge.UnaryExpr_X, edge.StarExpr_X:
		return t.leadsToBubble(u, parent, how)
	case edge.CallExpr_Fun:
		return how == callingAgain && t.leadsToBubble(u, parent, calling)
	case edge.CallExpr_Args:
		return t.argumentIsBubbled(u, parent, i, how)
	case edge.AssignStmt_Rhs:
		assign := parent.Node().(*ast.AssignStmt)
		return t.targetIsBubbled(u, assign.Lhs, assign.Rhs, i, how)
	case edge.ValueSpec_Values:
		spec := parent.Node().(*ast.ValueSpec)
		return t.targetIsBubbled(u, expressions(spec.Names), spec.Values, i, how)
	case edge.RangeStmt_X:
		element := parent.Node().(*ast.RangeStmt).Value
		return element == nil || t.holderIsBubbled(u, element, how)
	case edge.KeyValueExpr_Value:
		return t.elementIsBubbled(u, parent, how)
	case edge.CompositeLit_Elts:
		return t.elementIsBubbled(u, at, how)
	case edge.ReturnStmt_Results:
		return how == calling && t.resultIsBubbled(u, at)
	}
	return false
}

// isIdle reports whether a value or its element is only declared, set or
// compared with nil, and not called.
func isIdle(at inspector.Cursor) bool {
	switch at.ParentEdgeKind() {
	case edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.AssignStmt_Lhs, edge.ValueSpec_Names, edge.Field_Names, edge.RangeStmt_Value:
		return true
	case edge.IndexExpr_X:
		return isIdle(at.Parent())
	}
	return false
}

// targetIsBubbled follows the i'th value of an assignment. Of several results
// of one call, it follows each that may hold a function.
func (t *tracer) targetIsBubbled(u *unit, targets, values []ast.Expr, i int, how use) bool {
	if len(targets) == len(values) {
		return t.holderIsBubbled(u, targets[i], how)
	}
	candidates := slices.DeleteFunc(slices.Clone(targets), func(target ast.Expr) bool {
		held := u.TypeOf(target)
		if held == nil {
			return headName(target) == "_"
		}
		switch held.Underlying().(type) {
		case *types.Signature, *types.Slice, *types.Array, *types.Map:
			return false
		}
		return true
	})
	return every(candidates, func(target ast.Expr) bool { return t.holderIsBubbled(u, target, how) })
}

func (t *tracer) argumentIsBubbled(u *unit, at inspector.Cursor, i int, how use) bool {
	call := at.Node().(*ast.CallExpr)
	symbol := u.Symbol(call.Fun)
	if t.listed(symbol, bubbling) {
		return true
	}
	if d := symbol.Decl; d != nil && (t.catalog[symbol.Path] != nil || !t.servesTests(d.File)) {
		return false // it cannot start a bubble
	}
	if callee := u.function(symbol); callee != nil {
		return t.holderIsBubbled(callee, parameter(callee.Root.Node(), i), how)
	}
	switch fun := u.Info().Types[call.Fun]; {
	case fun.IsType(), fun.IsBuiltin() && headName(call) == "append":
		return t.leadsToBubble(u, at, how)
	case fun.IsBuiltin():
		return headName(call) == "len"
	}
	return u.comesFrom(call.Fun, func(u *unit, origin ast.Expr) bool {
		if literal, ok := origin.(*ast.FuncLit); ok {
			return t.holderIsBubbled(u, parameter(literal, i), how)
		}
		held := u.Symbol(origin)
		if callee := u.function(held); callee != nil {
			return t.holderIsBubbled(callee, parameter(callee.Root.Node(), i), how)
		}
		return t.listed(held, bubbling)
	})
}

// elementIsBubbled follows an element of a literal into its field, or into the
// slice or map as a whole.
func (t *tracer) elementIsBubbled(u *unit, element inspector.Cursor, how use) bool {
	literal := element.Parent()
	whole := u.TypeOf(literal.Node().(ast.Expr))
	if whole == nil {
		return false
	}
	if pointer, ok := whole.Underlying().(*types.Pointer); ok {
		whole = pointer.Elem()
	}
	fields, ok := whole.Underlying().(*types.Struct)
	if !ok {
		return t.leadsToBubble(u, literal, how)
	}
	if pair, ok := element.Node().(*ast.KeyValueExpr); ok {
		return t.holderIsBubbled(u, pair.Key, how)
	}
	_, i := element.ParentEdge()
	complete := len(literal.Node().(*ast.CompositeLit).Elts) == fields.NumFields()
	return complete && t.variableIsBubbled(u, fields.Field(i), how)
}

// resultIsBubbled follows a function's result to its callers.
func (t *tracer) resultIsBubbled(u *unit, result inspector.Cursor) bool {
	for function := range result.Parent().Enclosing(functionNodes...) {
		return t.ask(bubbleQuestion{placeOf(u, function.Node()), callingAgain}, func() bool {
			if function != u.Root {
				return t.leadsToBubble(u, function, callingAgain)
			}
			return t.allReferences(u.Decl, func(u *unit, at inspector.Cursor) bool { return t.isCalledInBubble(u, at, callingAgain) })
		})
	}
	return false
}

// holderIsBubbled follows a value into the variable or field that e names.
func (t *tracer) holderIsBubbled(u *unit, e ast.Expr, how use) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return t.holderIsBubbled(u, e.X, how)
	case *ast.SelectorExpr:
		return t.holderIsBubbled(u, e.Sel, how)
	case *ast.Ident:
		if e == nil { // a parameter without a name
			return false
		}
		v, ok := u.Info().ObjectOf(e).(*types.Var)
		return ok && t.variableIsBubbled(u, v, how)
	}
	return false
}

func (t *tracer) variableIsBubbled(u *unit, v *types.Var, how use) bool {
	place := u.PlaceOf(v)
	return place.Decl != nil && t.ask(bubbleQuestion{place, how}, func() bool {
		if v.Kind() == types.PackageVar {
			return t.allReferences(place.Decl, func(u *unit, at inspector.Cursor) bool { return t.isCalledInBubble(u, at, how) })
		}
		if v.IsField() {
			return t.fieldIsBubbled(place, v.Name(), how)
		}
		// A result reaches the caller without a use, and so does what is only stored.
		uses := u.Uses(v)
		if v.Kind() == types.ResultVar || every(uses, isIdle) {
			return false
		}
		return every(uses, func(at inspector.Cursor) bool { return t.isCalledInBubble(u, at, how) })
	})
}

func (t *tracer) fieldIsBubbled(field typed.Place, name string, how use) bool {
	// Production code may call its own fields at any time.
	if !t.servesTests(field.Decl.File) {
		return false
	}
	selected := false
	for u, at := range t.mentions(field.Decl.File, name, true) {
		selector, ok := at.Node().(*ast.SelectorExpr)
		if !ok || field.Decl.Body < field.Decl.End && u.Decl != field.Decl { // the struct is local to a function
			continue
		}
		object := u.Info().Uses[selector.Sel]
		if object != nil && u.PlaceOf(object) != field {
			continue
		}
		if !t.isCalledInBubble(u, at, how) {
			return false
		}
		selected = selected || !isIdle(at)
	}
	return selected
}
