package timing

import (
	"go/ast"
	"go/types"
)

// A stopper is what a call's arguments offer to end its wait.
type stopper int

const (
	noStopper stopper = iota
	endlessStopper
	liveStopper // or one that may be
)

// stopperAmong returns the best of the contexts and stop channels that a call is
// given. If there are none, it looks into options down to the given depth, as in
// backoff.WithContext(b, ctx).
func (u *unit) stopperAmong(call *ast.CallExpr, depth int) (best stopper) {
	for _, arg := range call.Args {
		if t := u.TypeOf(arg); isContext(t) || isSignal(t) {
			if !u.isEndless(arg) {
				return liveStopper
			}
			best = endlessStopper
		}
	}
	if best != noStopper || depth == 0 {
		return best
	}
	symbol := u.Symbol(call.Fun)
	if symbol.Decl != nil && symbol.Name != lastName(symbol.Name) {
		receiver, _, _ := methodCall(call)
		best = u.stopperIn(receiver, symbol.Path, depth)
	}
	signature, _ := u.TypeOf(call.Fun).(*types.Signature)
	for i, arg := range call.Args {
		if mayCarryContext(signature, i, u.TypeOf(arg)) && !isPlainOption(u.TypeOf(arg), symbol.Path) {
			best = max(best, u.stopperIn(arg, symbol.Path, depth))
		}
	}
	return best
}

// mayCarryContext reports whether an argument of type t can bring a context along.
func mayCarryContext(signature *types.Signature, i int, t types.Type) bool {
	if signature != nil {
		last := signature.Params().Len() - 1
		if signature.Variadic() && i >= last {
			return true
		}
		if i > last {
			return false
		}
		t = signature.Params().At(i).Type()
	}
	if t == nil {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.Invalid
	case *types.Interface:
		return true
	}
	return false
}

// isPlainOption reports whether t points to one of a library's structs that has
// no context, as *backoff.ExponentialBackOff does.
func isPlainOption(t types.Type, library string) bool {
	pointer, ok := t.(*types.Pointer)
	if !ok {
		return false
	}
	named, ok := types.Unalias(pointer.Elem()).(*types.Named)
	return ok && isNamed(named, library, named.Obj().Name()) && !offersContext(t) && !hasContextField(t, map[*types.Struct]bool{})
}

// stopperIn returns the stopper in an option for a library's helper. Only what
// the source shows that library to make is known to have none.
func (u *unit) stopperIn(option ast.Expr, library string, depth int) (best stopper) {
	if depth <= 1 {
		return liveStopper
	}
	for _, origin := range u.origins(option) {
		if address, ok := origin.(*ast.UnaryExpr); ok {
			origin = address.X
		}
		switch origin := origin.(type) {
		case *ast.CompositeLit:
			best = max(best, u.stopperInLiteral(origin, library, depth))
		case *ast.CallExpr:
			best = max(best, u.stopperInResult(origin, library, depth))
		default:
			if u.Constant(origin) == nil {
				return liveStopper
			}
		}
	}
	return best
}

// stopperInLiteral looks into a list of options, or one of the library's structs.
func (u *unit) stopperInLiteral(literal *ast.CompositeLit, library string, depth int) (best stopper) {
	_, list := literal.Type.(*ast.ArrayType)
	if path, _ := u.Imported(literal.Type); !list && path != library {
		return liveStopper
	}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
		}
		switch t := u.TypeOf(element); {
		case list:
			best = max(best, u.stopperIn(element, library, depth-1))
		case !isContext(t) && !isSignal(t):
		case u.isEndless(element):
			best = max(best, endlessStopper)
		default:
			return liveStopper
		}
	}
	return best
}

// stopperInResult looks into a call of the library, or of a function that makes the option.
func (u *unit) stopperInResult(call *ast.CallExpr, library string, depth int) (best stopper) {
	if u.Symbol(call.Fun).Path == library {
		return u.stopperAmong(call, depth-1)
	}
	source, values := u.resultsOf(call)
	if values == nil {
		return liveStopper
	}
	for _, value := range values {
		best = max(best, source.stopperIn(value, library, depth/2))
	}
	return best
}
