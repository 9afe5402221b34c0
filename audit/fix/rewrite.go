package fix

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

// A file gathers the edits to one source file.
type file struct {
	pkg    *packages.Package
	syntax *ast.File
	lines  *token.File
	src    []byte
	edits  []edit
}

// fix edits the findings at the sorted offsets, and returns how many it could.
func (f *file) fix(offsets []int) (fixes int) {
	found := func(n ast.Node) bool {
		_, ok := slices.BinarySearch(offsets, f.lines.Offset(n.Pos()))
		return ok
	}
	for at := range inspector.New([]*ast.File{f.syntax}).Root().Preorder((*ast.CallExpr)(nil), (*ast.UnaryExpr)(nil)) {
		fixed := false
		switch n := at.Node().(type) {
		case *ast.CallExpr:
			fixed = found(ast.Unparen(n.Fun)) && f.fixCall(at, n)
		case *ast.UnaryExpr:
			fixed = found(n) && f.fixReceive(at, n)
		}
		if fixed {
			fixes++
		}
	}
	return fixes
}

func (f *file) fixCall(at inspector.Cursor, call *ast.CallExpr) bool {
	callee, ok := typeutil.Callee(f.pkg.TypesInfo, call).(*types.Func)
	if !ok || len(call.Args) != 1 {
		return false
	}
	switch name := callee.FullName(); {
	case name == "time.After":
		clock, ok := f.clockAt(at)
		if ok {
			f.replace(call.Fun, clock+".After")
			if at.ParentEdgeKind() == edge.UnaryExpr_X {
				f.makeCancellable(at.Parent(), "")
			}
		}
		return ok
	case name == "time.Sleep":
		clock, ok := f.clockAt(at)
		if ok = ok && f.makeCancellable(at, "<-"); ok {
			f.replace(call.Fun, clock+".After")
		}
		return ok
	case callee.Name() == "Sleep":
		method, ok := call.Fun.(*ast.SelectorExpr)
		if ok = ok && f.isClock(f.pkg.TypesInfo.TypeOf(method.X)) && f.makeCancellable(at, "<-"); ok {
			f.replace(method.Sel, "After")
		}
		return ok
	}
	return false
}

// fixReceive keeps the channel, and adds the way out.
func (f *file) fixReceive(at inspector.Cursor, receive *ast.UnaryExpr) bool {
	_, ok := f.clockAt(at)
	if call, isCall := ast.Unparen(receive.X).(*ast.CallExpr); isCall && !ok {
		method, isMethod := call.Fun.(*ast.SelectorExpr)
		ok = isMethod && f.isClock(f.pkg.TypesInfo.TypeOf(method.X))
	}
	return ok && f.makeCancellable(at, "")
}

// makeCancellable turns the statement that is the wait at into a case of a
// select, with prefix before it, if that is safe.
func (f *file) makeCancellable(at inspector.Cursor, prefix string) bool {
	stmt := at.Parent()
	inList := slices.Contains([]edge.Kind{edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body}, stmt.ParentEdgeKind())
	if _, ok := stmt.Node().(*ast.ExprStmt); !ok || !inList {
		return false
	}
	start, end := f.lines.Offset(stmt.Node().Pos()), f.lines.Offset(stmt.Node().End())
	line, fn := linesOf(f.src, start, end), enclosingFunc(stmt)
	ctx := f.contextAt(fn, stmt.Node().Pos())
	zeros, ok := f.zeroResults(fn, stmt.Node().Pos())
	if !ok || ctx == nil || !line.alone || f.mayBeNil(fn.body, ctx.Name()) || f.awaitsCancellation(fn, stmt, ctx) || f.skipsCleanUp(fn, stmt) {
		return false
	}
	next := line.newline + line.indent
	results := strings.Join(append(zeros, ctx.Name()+".Err()"), ", ")
	f.edits = append(f.edits,
		edit{start, start, fmt.Sprintf("select {%[1]scase <-%[2]s.Done():%[1]s\treturn %[3]s%[1]scase %[4]s", next, ctx.Name(), results, prefix)},
		edit{end, end, ":"},
		edit{line.end, line.end, next + "}"})
	return true
}

func (f *file) replace(n ast.Node, text string) {
	f.edits = append(f.edits, edit{f.lines.Offset(n.Pos()), f.lines.Offset(n.End()), text})
}

func (f *file) text(n ast.Node) string {
	return string(f.src[f.lines.Offset(n.Pos()):f.lines.Offset(n.End())])
}

// zeroResults spells the zero values that precede the error that fn returns.
func (f *file) zeroResults(fn function, pos token.Pos) (zeros []string, ok bool) {
	var results []ast.Expr
	for _, field := range fields(fn.signature.Results) {
		results = append(results, slices.Repeat([]ast.Expr{field.Type}, max(1, len(field.Names)))...)
	}
	if results == nil || !isError(f.pkg.TypesInfo.TypeOf(results[len(results)-1])) {
		return nil, false
	}
	for _, result := range results[:len(results)-1] {
		zero := zeroOf(f.pkg.TypesInfo.TypeOf(result), f.text(result))
		if strings.Contains(zero, f.text(result)) && !f.meansTheSame(result, pos) {
			return nil, false
		}
		zeros = append(zeros, zero)
	}
	return zeros, true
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
