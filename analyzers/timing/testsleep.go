package timing

import (
	"go/ast"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// TestSleep is the rule of that name.
var TestSleep = &Rule{
	Name:    "test-sleep",
	Applies: policy.Test,
	Summary: "A test waits for a signal, not for time to pass.",
	Why: "A sleep is a guess at how long something takes. It is too long on every good run\n" +
		"and too short on the bad one, so the suite is both slow and flaky.\n\n" +
		"The rule finds `time.Sleep` and a bare `<-time.After(d)`, also as the only case of\n" +
		"a `select`. A timeout beside other cases is fine. So is a sleep in a function given\n" +
		"to `synctest.Test`, as a literal or by name, where it takes no real time.",
	Before: "go server.Run(ctx)\ntime.Sleep(100 * time.Millisecond)",
	After:  "go server.Run(ctx)\n<-server.Started()",

	words:   []string{"Sleep", "After"},
	imports: []string{"time"},
	check:   checkTestSleep,
}

func checkTestSleep(p *pass, n ast.Node, stack []ast.Node) {
	ref, ok := p.reference(n, stack)
	if !ok || !ref.Imports("time", "Sleep", "After") {
		return
	}
	use := useOf(ref.Node, stack)
	if ref.Name() == "After" && !isBareReceive(p, use, stack) || inBubble(p, stack) {
		return
	}
	call := "time." + ref.Name()
	f := finding{at: ref.Node, subject: use, call: call, class: Replaceable, message: call + " makes this test slow when it passes and flaky under load"}
	if c, ok := use.(*ast.CallExpr); ok && len(c.Args) == 1 {
		f.sleeps = c.Args[0]
	}
	p.report(f)
}

// isBareReceive reports whether the call is received from with no other way out.
func isBareReceive(p *pass, call ast.Expr, stack []ast.Node) bool {
	i := slices.Index(stack, ast.Node(call))
	if i < 0 {
		return false
	}
	stack = outside(stack[:i])
	receive, ok := stack[len(stack)-1].(*ast.UnaryExpr)
	if !ok {
		return false
	}
	_, ok = p.receivedFrom(receive)
	return ok && (!isCase(receive, stack[:len(stack)-1]) || len(selectOf(stack).Body.List) == 1)
}

// inBubble reports whether one of the enclosing functions is given to synctest.
func inBubble(p *pass, stack []ast.Node) bool {
	b := p.bubbles[p.file.Package()]
	if b == nil {
		b = bubblesOf(p.file)
		p.bubbles[p.file.Package()] = b
	}
	return slices.ContainsFunc(stack, func(n ast.Node) bool {
		if fn, ok := n.(*ast.FuncDecl); ok {
			return slices.ContainsFunc(b.byName[fn.Name.Name], func(e source.Expr) bool { return e.Denotes(fn) })
		}
		return b.literals[n]
	})
}

// bubbles are the functions that a package gives to synctest.
type bubbles struct {
	literals map[ast.Node]bool
	byName   map[string][]source.Expr
}

func bubblesOf(f *source.File) *bubbles {
	b := &bubbles{literals: map[ast.Node]bool{}, byName: map[string][]source.Expr{}}
	for g := range f.Siblings(func(src []byte) bool { return source.MayImport(src, "testing/synctest") }) {
		for n := range ast.Preorder(g.Syntax) {
			// Run is what Go 1.24 called Test.
			if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 && g.Expr(call.Fun).Imports("testing/synctest", "Test", "Run") {
				b.add(g.Expr(call.Args[len(call.Args)-1]))
			}
		}
	}
	return b
}

func (b *bubbles) add(fn source.Expr) {
	for _, e := range append(fn.Values(), fn) {
		e = e.Uninstantiated()
		if literal, ok := e.Node.(*ast.FuncLit); ok {
			b.literals[literal] = true
		} else {
			b.byName[e.Name()] = append(b.byName[e.Name()], e)
		}
	}
}
