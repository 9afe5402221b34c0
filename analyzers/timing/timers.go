package timing

import (
	"go/ast"
	"go/types"
	"slices"
)

// isNamed reports whether t is the named type, or a pointer to it.
func isNamed(t types.Type, path, name string) bool {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

func isDuration(t types.Type) bool { return isNamed(t, "time", "Duration") }

// channelOf returns the channel type behind t, or nil. A type parameter has the
// one that its constraint asks for.
func channelOf(t types.Type) *types.Chan {
	if t == nil {
		return nil
	}
	switch t := t.Underlying().(type) {
	case *types.Chan:
		return t
	case *types.Interface:
		if t.NumEmbeddeds() != 1 {
			return nil
		}
		if union, ok := t.EmbeddedType(0).(*types.Union); ok {
			return channelOf(union.Term(0).Type())
		}
		channel, _ := t.EmbeddedType(0).Underlying().(*types.Chan)
		return channel
	}
	return nil
}

// isTimeChannel reports whether t is <-chan time.Time. A channel that can also
// be sent to carries times as data.
func isTimeChannel(t types.Type) bool {
	channel := channelOf(t)
	if channel == nil || channel.Dir() != types.RecvOnly {
		return false
	}
	_, pointer := channel.Elem().(*types.Pointer)
	return !pointer && isNamed(channel.Elem(), "time", "Time")
}

// memberOf returns the type of an exported field or method of t, or nil.
func memberOf(t types.Type, name string) types.Type {
	if t == nil {
		return nil
	}
	if member, _, _ := types.LookupFieldOrMethod(t, true, nil, name); member != nil {
		return member.Type()
	}
	return nil
}

// resultOf returns the type of a function's first result, or nil.
func resultOf(t types.Type) types.Type {
	if signature, ok := t.(*types.Signature); ok && signature.Results().Len() > 0 {
		return signature.Results().At(0).Type()
	}
	return nil
}

// takesDuration reports whether t is a function that needs nothing but a duration.
func takesDuration(t types.Type) bool {
	signature, ok := t.(*types.Signature)
	if !ok {
		return false
	}
	required := signature.Params().Len()
	if signature.Variadic() {
		required--
	}
	return required == 1 && isDuration(signature.Params().At(0).Type())
}

var clockWaits = []string{"After", "NewTimer", "Sleep"}

// isClock reports whether t has one of the methods by which a clock waits.
func isClock(t types.Type) bool {
	return slices.ContainsFunc(clockWaits, func(name string) bool { return takesDuration(memberOf(t, name)) })
}

// isTimer reports whether t has a timer channel, as timers and tickers do.
func isTimer(t types.Type) bool {
	return slices.ContainsFunc([]string{"C", "Chan"}, func(name string) bool {
		member := memberOf(t, name)
		return isTimeChannel(member) || isTimeChannel(resultOf(member))
	})
}

// mayBeTimerChannel is the cheap test that precedes a type check.
func (u *unit) mayBeTimerChannel(e ast.Expr) bool {
	if u.timerHolders == nil {
		u.timerHolders = u.vocabularyOf(u.File).timers.within(u.Root.Node())
	}
	return u.timerHolders.inValue(e)
}

// isTimerChannel reports whether e is a timer's channel.
func (u *unit) isTimerChannel(e ast.Expr) bool {
	if !u.mayBeTimerChannel(e) {
		return false
	}
	if t := u.TypeOf(e); t != nil {
		return isTimeChannel(t)
	}
	return u.always(e, func(origin ast.Expr) bool {
		if timer := timerOf(origin); timer != nil {
			return u.always(timer, func(e ast.Expr) bool { return u.callsUnknownClock(e, "NewTimer", "NewTicker") })
		}
		return u.callsUnknownClock(origin, "After", "Tick")
	})
}

// callsUnknownClock reports whether e gives a duration to a function that has
// one of the names, and whose library the audit does not know.
func (u *unit) callsUnknownClock(e ast.Expr, names ...string) bool {
	_, name, args := methodCall(e)
	if !slices.Contains(names, name) || len(args) != 1 {
		return false
	}
	return u.TypeOf(ast.Unparen(e).(*ast.CallExpr).Fun) == nil && isDuration(u.TypeOf(args[0]))
}

// isSleep reports whether a call is of a function or method Sleep(time.Duration).
// A variable that holds one is judged where it gets its value.
func (u *unit) isSleep(call *ast.CallExpr) bool {
	return u.isSleepFunction(call.Fun) || u.callsUnknownClock(call, "Sleep")
}

func (u *unit) isSleepFunction(e ast.Expr) bool {
	if headName(e) != "Sleep" {
		return false
	}
	if _, raw := rawSleep.named(u, e); raw {
		return true
	}
	name, _ := ast.Unparen(e).(*ast.Ident)
	if selector, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		name = selector.Sel
	}
	function, ok := u.Info().Uses[name].(*types.Func)
	return ok && (takesDuration(function.Type()) || takesDuration(u.TypeOf(e)))
}

// timerOf returns x if e is x.C, x.C() or x.Chan(), and otherwise nil.
func timerOf(e ast.Expr) ast.Expr {
	if name := headName(e); name == "C" || name == "Chan" {
		return ownerOf(e)
	}
	return nil
}

// madeBy returns the expression that a wait on e is reported for: the call in
// time.NewTimer(d).C, and e itself otherwise.
func madeBy(e ast.Expr) ast.Expr {
	if call, ok := ast.Unparen(timerOf(e)).(*ast.CallExpr); ok {
		return call
	}
	return ast.Unparen(e)
}
