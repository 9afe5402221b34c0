package timing

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// isContext reports whether t has the methods of a context.Context.
func isContext(t types.Type) bool {
	return isSignal(resultOf(memberOf(t, "Done"))) && memberOf(t, "Err") != nil && memberOf(t, "Deadline") != nil
}

// isSignal reports whether t is a channel of struct{}.
func isSignal(t types.Type) bool {
	channel := channelOf(t)
	if channel == nil {
		return false
	}
	element, ok := channel.Elem().Underlying().(*types.Struct)
	_, named := types.Unalias(channel.Elem()).(*types.Named)
	return ok && element.NumFields() == 0 && !named
}

// offersContext reports whether t has a method Context, as a request does. That
// of a test does not count, since it ends only when the test has.
func offersContext(t types.Type) bool {
	method, ok := memberOf(t, "Context").(*types.Signature)
	return ok && method.Params().Len() == 0 && isContext(resultOf(method)) && method.Recv() != nil && method.Recv().Pkg().Path() != "testing"
}

// hasContextField reports whether t is a struct with a context among its fields,
// or among those that it gets by embedding.
func hasContextField(t types.Type, seen map[*types.Struct]bool) bool {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || seen[fields] {
		return false
	}
	seen[fields] = true
	for field := range fields.Fields() {
		if isContext(field.Type()) || field.Embedded() && hasContextField(field.Type(), seen) {
			return true
		}
	}
	return false
}

// reach says how a live context is at hand somewhere.
type reach int

const (
	noContext reach = iota
	// nearbyContext is one that the function captures or fetches, a field of
	// its receiver, or that of its request. It may govern other work.
	nearbyContext
	// ownContext is a parameter of the function, or one that it has adopted.
	ownContext
)

// contextAt returns how a live context is at hand for a node.
func (u *unit) contextAt(at inspector.Cursor) reach {
	found, pos, function := noContext, at.Node().Pos(), functionOf(at)
	if function != nil && u.takesContext(function) {
		return ownContext
	}
	for _, v := range u.contextVariables() {
		if v.Parent() != nil && !v.Parent().Contains(pos) || v.Pos() > pos {
			continue
		}
		own := function != nil && contains(function, v.Pos())
		switch {
		case own && v.Kind() == types.LocalVar && u.isAdopted(v):
			return ownContext
		case v.Kind() != types.LocalVar || u.isLiveLocal(v, own):
			found = nearbyContext
		}
	}
	return found
}

// takesContext reports whether a function has a context parameter, even one that it ignores.
func (u *unit) takesContext(function ast.Node) bool {
	signature, _ := partsOf(function)
	return slices.ContainsFunc(signature.Params.List, func(p *ast.Field) bool { return isContext(u.TypeOf(p.Type)) })
}

// contextVariables returns the unit's variables that are a context or have one.
func (u *unit) contextVariables() []*types.Var {
	if u.contextVars != nil {
		return u.contextVars
	}
	u.contextVars = []*types.Var{}
	for function := range u.Root.Preorder(functionNodes...) {
		for id := range function.Preorder((*ast.Ident)(nil)) {
			v, ok := u.Info().Defs[id.Node().(*ast.Ident)].(*types.Var)
			if ok && v.Name() != "_" && functionOf(id) == function.Node() && givesContext(v) {
				u.contextVars = append(u.contextVars, v)
			}
		}
	}
	return u.contextVars
}

func givesContext(v *types.Var) bool {
	switch t := v.Type(); v.Kind() {
	case types.RecvVar:
		return isContext(t) || offersContext(t) || hasContextField(t, map[*types.Struct]bool{})
	case types.ParamVar:
		return isContext(t) || offersContext(t)
	case types.LocalVar:
		return isContext(t)
	}
	return false
}

// isAdopted reports whether a function has taken a field's context for its own,
// as in ctx := s.ctx.
func (u *unit) isAdopted(v *types.Var) bool {
	return slices.ContainsFunc(u.assignments(v), func(a assignment) bool {
		_, field := a.value.(*ast.SelectorExpr)
		return field
	})
}

// isLiveLocal reports whether a local context can end. One that the function
// itself has started from nothing only bounds some call that it makes.
func (u *unit) isLiveLocal(v *types.Var, own bool) bool {
	return slices.ContainsFunc(u.assignments(v), func(a assignment) bool {
		if a.value == nil {
			return true
		}
		if parent := u.parentContext(a.value); own && parent != nil {
			return !u.isEndless(parent)
		}
		return !u.isEndless(a.value)
	})
}

var derivations = functions{"context": {
	"WithCancel", "WithCancelCause", "WithValue", "WithTimeout", "WithTimeoutCause", "WithDeadline", "WithDeadlineCause",
}}

// parentContext returns the context that a call of package context derives
// another from, or nil.
func (u *unit) parentContext(e ast.Expr) ast.Expr {
	if _, ok := derivations.calledBy(u, e); ok {
		if args := ast.Unparen(e).(*ast.CallExpr).Args; len(args) > 0 {
			return args[0]
		}
	}
	return nil
}

// mayBeEndless is the cheap test that precedes a type check.
func (u *unit) mayBeEndless(e ast.Expr) bool {
	if u.endlessHolders == nil {
		u.endlessHolders = holders{values: namesOf(u.endlessWords(u.File)...)}.within(u.Root.Node())
	}
	return u.endlessHolders.inValue(e)
}

// isEndless reports whether e is a context or a stop channel that cannot end.
func (u *unit) isEndless(e ast.Expr) bool { return u.endlessWithin(e, maxDepth) }

// maxDepth bounds how far a value is followed through the calls that make it.
const maxDepth = 8

func (u *unit) endlessWithin(e ast.Expr, depth int) bool {
	return depth > 0 && u.mayBeEndless(e) && u.comesFrom(e, func(u *unit, origin ast.Expr) bool {
		if ctx := doneOf(origin); ctx != nil {
			return u.endlessWithin(ctx, depth-1)
		}
		if parent := u.parentContext(origin); parent != nil {
			return headName(origin) == "WithValue" && u.endlessWithin(parent, depth-1)
		}
		return u.listed(u.callee(origin), endless) || u.listed(u.Symbol(origin), endless)
	})
}

// doneOf returns x if e is x.Done(), and otherwise nil.
func doneOf(e ast.Expr) ast.Expr {
	if x, name, args := methodCall(e); name == "Done" && len(args) == 0 {
		return x
	}
	return nil
}

// doneContext returns the context whose end ch may signal, or nil. The Done of
// a type that is unknown passes for a context's.
func (u *unit) doneContext(ch ast.Expr) ast.Expr {
	for _, origin := range u.origins(ch) {
		ctx := doneOf(origin)
		if ctx == nil {
			continue
		}
		if t := u.TypeOf(ctx); t == nil || isContext(t) || u.TypeOf(origin) == nil {
			return ctx
		}
	}
	return nil
}
