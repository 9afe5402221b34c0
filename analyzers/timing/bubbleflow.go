package timing

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// isCalledInBubble reports whether the function that an expression gives, or
// those that it holds, are called only in bubbles. With callingAgain it asks
// that of the function that they return.
func (t *tracer) isCalledInBubble(u *unit, at inspector.Cursor, how use) bool {
	return t.runsInBubble(u, at) || t.leadsToBubble(u, at, how)
}

// leadsToBubble follows a value one step, to what the code around it does with it.
func (t *tracer) leadsToBubble(u *unit, at inspector.Cursor, how use) bool {
	kind, i := at.ParentEdge()
	parent := at.Parent()
	switch kind {
	case edge.ParenExpr_X, edge.IndexExpr_X, edge.IndexListExpr_X, edge.SliceExpr_X, edge.UnaryExpr_X, edge.StarExpr_X:
		return t.leadsToBubble(u, parent, how)
	case edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.AssignStmt_Lhs, edge.ValueSpec_Names, edge.Field_Names, edge.RangeStmt_Value:
		return true // it is compared with nil or set, and not called
	case edge.CallExpr_Fun:
		return how == callingAgain && t.leadsToBubble(u, parent, calling)
	case edge.CallExpr_Args:
		return t.argumentIsBubbled(u, parent, i, how)
	case edge.AssignStmt_Rhs:
		return t.holderIsBubbled(u, parent.Node().(*ast.AssignStmt).Lhs[i], how)
	case edge.ValueSpec_Values:
		names := parent.Node().(*ast.ValueSpec).Names
		return i < len(names) && t.holderIsBubbled(u, names[i], how)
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

func (t *tracer) argumentIsBubbled(u *unit, at inspector.Cursor, i int, how use) bool {
	call := at.Node().(*ast.CallExpr)
	symbol := u.Symbol(call.Fun)
	if t.listed(symbol, bubbling) {
		return true
	}
	if d := symbol.Decl; d != nil && (t.catalog[symbol.Path] != nil || t.kindOf(d.File) != policy.Test && !t.vocabularyOf(d.File).bubbles) {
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
	return u.always(call.Fun, func(origin ast.Expr) bool {
		literal, ok := origin.(*ast.FuncLit)
		return ok && t.holderIsBubbled(u, parameter(literal, i), how)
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
			return t.fieldIsBubbled(u, place, v.Name(), how)
		}
		uses := u.Uses(v)
		return len(uses) > 1 && every(uses, func(at inspector.Cursor) bool { return t.isCalledInBubble(u, at, how) })
	})
}

func (t *tracer) fieldIsBubbled(from *unit, field typed.Place, name string, how use) bool {
	// Production code may call its own fields at any time.
	if t.kindOf(field.Decl.File) != t.kindOf(from.File) {
		return false
	}
	selected := false
	for u, at := range t.mentions(field.Decl.File, name) {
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
		selected = selected || at.ParentEdgeKind() != edge.AssignStmt_Lhs
	}
	return selected
}
