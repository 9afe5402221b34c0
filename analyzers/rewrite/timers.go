package rewrite

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

func makesTimer(raw string) bool {
	return raw == "NewTimer" || raw == "NewTicker" || raw == "AfterFunc"
}

// A maker is a call that makes a timer, with the Clock's method that can make it instead.
type maker struct {
	wait
	clock  clock
	method *types.Func
}

// moveTimers moves the calls that make timers, and changes the type of all that holds those.
func (p *planner) moveTimers(waits []wait) {
	var (
		flows   *flows
		pools   []*pool
		movable = map[*pool][]maker{}
	)
	for _, w := range waits {
		if !makesTimer(w.raw) {
			continue
		}
		c, m, why := p.methodFor(w)
		if why != "" {
			p.left[w.site] = why
			continue
		}
		if flows == nil {
			flows = findFlows(p.source)
		}
		pool := flows.of(w.call)
		if movable[pool] == nil {
			pools = append(pools, pool)
		}
		movable[pool] = append(movable[pool], maker{w, c, m})
	}
	for _, pool := range pools {
		makers := movable[pool]
		why := p.whyPinned(pool, makers)
		if why == "" {
			p.movePool(pool, makers)
			continue
		}
		for _, m := range makers {
			p.left[m.site] = why
		}
	}
}

func (m maker) timer() types.Type { return m.method.Signature().Results().At(0).Type() }

func (p *planner) whyPinned(pool *pool, makers []maker) Reason {
	timer := makers[0].timer()
	switch {
	case slices.ContainsFunc(makers, func(m maker) bool { return !types.Identical(m.timer(), timer) }):
		return TimerShared
	case isTimer(timer): // the Clock hands out package time's own, so nothing else changes
		return ""
	case len(makers) < len(pool.makers) && !p.isOwn(timer):
		return cmp.Or(pool.why, TimerShared)
	case len(pool.channels) > 0 && p.channelOf(timer) == "",
		slices.ContainsFunc(pool.methods, func(at inspector.Cursor) bool { return !p.hasMethodFor(timer, at) }):
		return NoMethod
	case slices.ContainsFunc(pool.channels, func(c *ast.SelectorExpr) bool { return p.isKept(c.Pos()) }),
		slices.ContainsFunc(pool.makers, func(c *ast.CallExpr) bool { return p.isKept(c.Pos()) }):
		return cmp.Or(pool.why, KeptLine)
	}
	return pool.why
}

// hasMethodFor reports whether a Clock's timer has the method that a selector names.
// One that is used as a value must have the same type too.
func (s *source) hasMethodFor(timer types.Type, at inspector.Cursor) bool {
	selector := at.Node().(*ast.SelectorExpr)
	method, _, _ := types.LookupFieldOrMethod(timer, true, s.Types, selector.Sel.Name)
	return method != nil && (at.ParentEdgeKind() == edge.CallExpr_Fun || types.Identical(method.Type(), s.Info.TypeOf(selector)))
}

// channelOf returns how a timer's channel is spelled after its dot, or "".
func (s *source) channelOf(timer types.Type) string {
	for _, name := range []string{"C", "Chan"} {
		switch member, _, _ := types.LookupFieldOrMethod(timer, true, s.Types, name); member.(type) {
		case *types.Var:
			return name
		case *types.Func:
			return name + "()"
		}
	}
	return ""
}

func (p *planner) movePool(pool *pool, makers []maker) {
	f, timer := p.newFix(), makers[0].timer()
	for _, m := range makers {
		f = f.merge(p.fixWith(m.clock))
		p.replace(f, m.call.Fun, m.clock.expr+"."+m.method.Name())
		p.moved[m.call] = true
		f.resolves(m.site)
	}
	if isTimer(timer) {
		return
	}
	for _, spelled := range pool.types {
		p.replace(f, spelled, p.spell(f, timer, spelled.Pos()))
	}
	for _, channel := range pool.channels {
		p.replace(f, channel.Sel, p.channelOf(timer))
	}
	// A timer that stays real, as one in a test does, is adapted to fit beside the others.
	for _, call := range pool.makers {
		if !p.moved[call] {
			p.insert(f, call.Pos(), p.qualifier(f, p.own, call.Pos())+".Real"+namedOf(timer).Name()+"(")
			p.insert(f, call.End(), ")")
		}
	}
}
