package timing

import (
	"go/ast"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// channelWords are the names that a timer channel starts from.
var channelWords = []string{"After", "Tick", "C", "Chan"}

// isTimerChannel reports whether the source shows e to be a timer's channel.
func (p *pass) isTimerChannel(e source.Expr) bool { return isTimerChannel(e, p.holders) }

// isTimerChannel looks into fields and package-level variables only if they
// are named among the holders, which spares parsing for every other channel.
func isTimerChannel(e source.Expr, holders []string) bool {
	if _, name, args := e.Method(); (name == "After" || name == "Tick") && len(args) == 1 {
		return !slices.ContainsFunc(e.UnderlyingTypes(), deliversNoTime)
	}
	if e.Callee().Imports("time", "After", "Tick") {
		return true
	}
	if timer, ok := timerOf(e); ok && isTimer(timer) {
		return true
	}
	return (e.IsLocal() || slices.Contains(holders, e.Name())) &&
		e.AlwaysHolds(func(v source.Expr) bool { return isTimerChannel(v, holders) })
}

// deliversNoTime reports whether the underlying type t is certainly not a
// channel of times. Another package's type may be one.
func deliversNoTime(t source.Expr) bool {
	switch n := t.Node.(type) {
	case *ast.ChanType:
		return t.Sub(n.Value).Name() != "Time" && !t.Sub(n.Value).IsType("time", "Time")
	case *ast.SelectorExpr:
		return t.Imports("iter", "Seq", "Seq2")
	}
	return true
}

// timerOf returns x if e is x.C, x.C() or x.Chan().
func timerOf(e source.Expr) (source.Expr, bool) {
	if sel, ok := e.Node.(*ast.SelectorExpr); ok && sel.Sel.Name == "C" {
		return e.Sub(sel.X), true
	}
	x, name, args := e.Method()
	return x, (name == "C" || name == "Chan") && len(args) == 0
}

func isTimer(e source.Expr) bool {
	if name := e.Callee().Name(); name == "NewTimer" || name == "NewTicker" {
		return true
	}
	return e.IsA("C", "Timer", "Ticker") || e.MayHold(isTimer)
}

// madeBy returns the expression that a wait on e is reported for: the call in
// time.NewTimer(d).C, and e itself otherwise.
func madeBy(e source.Expr) ast.Expr {
	if timer, ok := timerOf(e); ok && timer.Callee().Node != nil {
		return timer.Node
	}
	return e.Node
}

// holdersIn names the fields and package-level variables that a folder's
// files put a timer channel in.
func holdersIn(files []*source.File) (names []string) {
	likely := func(v source.Expr) bool {
		return slices.Contains(channelWords, v.Name()) || slices.Contains(channelWords, v.Callee().Name()) || v.IsLocal()
	}
	for _, f := range files {
		for name, value := range f.Stores(likely) {
			if !slices.Contains(names, name) && isTimerChannel(value, nil) {
				names = append(names, name)
			}
		}
	}
	return names
}
