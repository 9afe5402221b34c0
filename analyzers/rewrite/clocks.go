package rewrite

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// A clock is a Clock as the code at some place can name it.
type clock struct {
	expr   string
	typ    types.Type
	holder *holder // the type whose field it is, if it is one
}

// A shape is what a Clock's method must look like to stand in for a function.
type shape struct {
	names   []string
	params  []string
	results []string // "" for a timer
}

const (
	typeTime     = "time.Time"
	typeDuration = "time.Duration"
	typeChannel  = "<-chan time.Time"
	typeContext  = "context.Context"
)

var contextResults = []string{typeContext, "context.CancelFunc"}

// shapes holds the shape for each function of packages time and context.
var shapes = map[string]shape{
	"Now":          {[]string{"Now"}, nil, []string{typeTime}},
	"Since":        {[]string{"Since"}, []string{typeTime}, []string{typeDuration}},
	"Until":        {[]string{"Until"}, []string{typeTime}, []string{typeDuration}},
	"After":        {[]string{"After"}, []string{typeDuration}, []string{typeChannel}},
	"Tick":         {[]string{"Tick"}, []string{typeDuration}, []string{typeChannel}},
	"NewTimer":     {[]string{"NewTimer", "Timer"}, []string{typeDuration}, []string{""}},
	"NewTicker":    {[]string{"NewTicker", "Ticker"}, []string{typeDuration}, []string{""}},
	"AfterFunc":    {[]string{"AfterFunc"}, []string{typeDuration, "func()"}, []string{""}},
	"WithTimeout":  {[]string{"WithTimeout"}, []string{typeContext, typeDuration}, contextResults},
	"WithDeadline": {[]string{"WithDeadline"}, []string{typeContext, typeTime}, contextResults},
}

// method returns t's method that stands in for a function, or nil.
func (s *source) method(t types.Type, function string) *types.Func {
	want := shapes[function]
	for _, name := range want.names {
		member, _, _ := types.LookupFieldOrMethod(t, true, s.Types, name)
		m, ok := member.(*types.Func)
		if !ok || m.Pkg() == s.Types && s.isTest(m.Pos()) {
			continue
		}
		params := slices.Collect(m.Signature().Params().Variables())
		if m.Signature().Variadic() { // such as tags
			params = params[:len(params)-1]
		}
		if haveTypes(params, want.params) && haveTypes(slices.Collect(m.Signature().Results().Variables()), want.results) {
			return m
		}
	}
	return nil
}

func haveTypes(variables []*types.Var, names []string) bool {
	return slices.EqualFunc(variables, names, func(v *types.Var, name string) bool { return name == "" || is(v.Type(), name) })
}

// isClock judges by the method set alone.
func (s *source) isClock(t types.Type) bool {
	return s.method(t, "Now") != nil || s.method(t, "After") != nil
}

// isOwn reports whether a type is from the module's own Clock package.
func (p *planner) isOwn(t types.Type) bool {
	named := namedOf(t)
	return p.own != nil && named != nil && named.Pkg() != nil && named.Pkg().Path() == p.own.Path()
}

// methodFor returns the Clock and its method that can take the place of a raw call.
func (p *planner) methodFor(w wait) (clock, *types.Func, Reason) {
	c, why := p.clockAt(w.at)
	if why == NoReceiver {
		c, why = p.clockOfDestination(w.at)
	}
	if why != "" {
		return c, nil, why
	}
	m := p.method(c.typ, w.raw)
	if m == nil {
		return c, nil, NoMethod
	}
	return c, m, ""
}

// clockAt returns the Clock that is in scope, or the one that the receiver can be given.
func (p *planner) clockAt(at inspector.Cursor) (clock, Reason) {
	fns, pos := functionsAround(at), at.Node().Pos()
	if len(fns) == 0 {
		return clock{}, NoReceiver
	}
	outer := fns[len(fns)-1]
	var params []*types.Var
	for _, fn := range fns {
		params = append(params, p.visible(fn.signature.Params, pos)...)
	}
	params = slices.DeleteFunc(params, func(v *types.Var) bool { return !p.isClock(v.Type()) })
	receivers := p.visible(outer.receiver, pos)
	switch {
	case len(params) > 1 || len(params) == 1 && len(receivers) == 1 && p.clockFields(namedOf(receivers[0].Type())) != nil:
		return clock{}, TwoClocks
	case len(params) == 1 && p.paramMayBeNil(params[0], outer):
		return clock{}, ClockMayBeNil
	case len(params) == 1:
		return clock{expr: params[0].Name(), typ: params[0].Type()}, ""
	case outer.receiver == nil:
		return clock{}, NoReceiver
	case len(receivers) == 0:
		return clock{}, ReceiverMayBeNil
	}
	h := p.holderOf(namedOf(receivers[0].Type()))
	if h.why == "" && p.receiverMayBeNil(receivers[0], outer, pos, !mayBeNil(h.typ)) {
		return clock{}, ReceiverMayBeNil
	}
	return h.clockOf(receivers[0].Name())
}

// clockOfDestination returns the Clock of x, for a call in "x.timer = call". That is
// how a constructor or a helper starts a type's timer.
func (p *planner) clockOfDestination(at inspector.Cursor) (clock, Reason) {
	kind, i := at.ParentEdge()
	if kind != edge.AssignStmt_Rhs {
		return clock{}, NoReceiver
	}
	field, ok := at.Parent().Node().(*ast.AssignStmt).Lhs[i].(*ast.SelectorExpr)
	if !ok {
		return clock{}, NoReceiver
	}
	owner, ok := field.X.(*ast.Ident)
	named := namedOf(p.Info.TypeOf(field.X))
	if !ok || named == nil || named.Pkg() != p.Types {
		return clock{}, NoReceiver
	}
	// A constructor may not have set a Clock of the type's own yet.
	if h := p.holderOf(named); h.why == "" && !mayBeNil(h.typ) {
		return h.clockOf(owner.Name)
	}
	return clock{}, NoReceiver
}

// fixWith returns the fix to which a use of a Clock belongs.
func (p *planner) fixWith(c clock) *fix {
	if c.holder == nil {
		return p.newFix()
	}
	if c.holder.fix == nil {
		c.holder.fix = p.newFix()
	}
	return c.holder.fix.current()
}
