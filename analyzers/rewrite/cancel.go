package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// An exit is how a function leaves a wait when its context ends.
type exit struct{ context, statement string }

// exitAt returns the way out of the statement that waits, if a safe one can be added.
func (s *source) exitAt(stmt inspector.Cursor) (exit, Reason) {
	fn, pos := functionsAround(stmt)[0], stmt.Node().Pos()
	contexts := slices.DeleteFunc(s.visible(fn.signature.Params, pos), func(v *types.Var) bool { return !is(v.Type(), typeContext) })
	if len(contexts) != 1 {
		return exit{}, NoContext
	}
	ctx := contexts[0]
	statement, ok := s.returnAt(fn, stmt, ctx.Name())
	switch {
	case !s.hasOwnLines(stmt.Node()):
		return exit{}, NotAStatement
	case s.isTestedForNil(ctx, fn.at):
		return exit{}, NoContext
	case !ok:
		return exit{}, NoPlainReturn
	case s.awaitsCancellation(fn, stmt, ctx):
		return exit{}, AfterTheEnd
	case s.skipsWork(fn, stmt, ctx):
		return exit{}, SkipsWork
	}
	return exit{ctx.Name(), statement}, ""
}

// hasOwnLines reports whether a statement shares no line with another, nor a select with its cases.
func (s *source) hasOwnLines(stmt ast.Node) bool {
	if n, ok := stmt.(*ast.SelectStmt); ok {
		f := s.fileOf(n.Pos())
		return linesOf(f.src, f.lines.Offset(n.Pos()), f.lines.Offset(n.Body.Lbrace)+1).alone
	}
	return s.linesOf(stmt).alone
}

func (s *source) linesOf(n ast.Node) span {
	f := s.fileOf(n.Pos())
	return linesOf(f.src, f.lines.Offset(n.Pos()), f.lines.Offset(n.End()))
}

// wrapInSelect makes a statement a case of a select, with prefix before it.
func (p *planner) wrapInSelect(f *fix, stmt inspector.Cursor, e exit, prefix string) {
	n := stmt.Node()
	line := p.linesOf(n)
	next := line.newline + line.indent
	p.insert(f, n.Pos(), fmt.Sprintf("select {%[1]scase <-%[2]s.Done():%[1]s\t%[3]s%[1]scase %[4]s", next, e.context, e.statement, prefix))
	p.insert(f, n.End(), ":")
	p.insert(f, p.fileOf(n.Pos()).lines.Pos(line.end), next+"}")
}

// addCase puts the way out first in a select.
func (p *planner) addCase(f *fix, n *ast.SelectStmt, e exit) {
	file := p.fileOf(n.Pos())
	brace := file.lines.Offset(n.Body.Lbrace)
	line := linesOf(file.src, file.lines.Offset(n.Pos()), brace+1)
	next := line.newline + line.indent
	p.insert(f, file.lines.Pos(line.end), fmt.Sprintf("%[1]scase <-%[2]s.Done():%[1]s\t%[3]s", next, e.context, e.statement))
}

// returnAt spells a return that says that the context has ended. A function without
// results may only leave a loop that nothing else ends, since no caller awaits its end.
func (s *source) returnAt(fn function, stmt inspector.Cursor, ctx string) (statement string, ok bool) {
	var results []ast.Expr
	for _, field := range fields(fn.signature.Results) {
		results = append(results, slices.Repeat([]ast.Expr{field.Type}, max(1, len(field.Names)))...)
	}
	if results == nil {
		return "return", s.isEndless(outermostLoop(fn, stmt))
	}
	if !is(s.Info.TypeOf(results[len(results)-1]), "error") {
		return "", false
	}
	var values []string
	for _, result := range results[:len(results)-1] {
		zero := zeroOf(s.Info.TypeOf(result), s.text(result))
		if strings.Contains(zero, s.text(result)) && !s.meansTheSame(result, stmt.Node().Pos()) {
			return "", false
		}
		values = append(values, zero)
	}
	return "return " + strings.Join(append(values, ctx+".Err()"), ", "), true
}

// outermostLoop returns the outermost loop of fn around a statement, or nil.
func outermostLoop(fn function, stmt inspector.Cursor) (loop ast.Node) {
	for c := range stmt.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if c.Node().Pos() > fn.body.Pos() {
			loop = c.Node()
		}
	}
	return loop
}

// isEndless reports whether a node is a loop with no condition, no return and no break.
func (s *source) isEndless(n ast.Node) bool {
	loop, ok := n.(*ast.ForStmt)
	if !ok || loop.Cond != nil {
		return false
	}
	for n := range ast.Preorder(loop) {
		branch, ok := n.(*ast.BranchStmt)
		if _, returns := n.(*ast.ReturnStmt); returns || ok && branch.Tok != token.CONTINUE {
			return false
		}
	}
	return true
}

// meansTheSame reports whether no name in the type is shadowed at pos.
func (s *source) meansTheSame(typ ast.Expr, pos token.Pos) bool {
	for n := range ast.Preorder(typ) {
		if id, ok := n.(*ast.Ident); ok && s.lookup(id.Name, id.Pos()) != s.lookup(id.Name, pos) {
			return false
		}
	}
	return true
}

func zeroOf(t types.Type, spelling string) string {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return "*new(" + spelling + ")"
	}
	switch t := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return spelling + "{}"
	case *types.Basic:
		switch {
		case t.Info()&types.IsBoolean != 0:
			return "false"
		case t.Info()&types.IsString != 0:
			return `""`
		case t.Info()&types.IsNumeric != 0:
			return "0"
		}
	}
	return "nil"
}
