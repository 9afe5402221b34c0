package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// awaitsCancellation reports whether the wait is meant to run after ctx has
// ended, as a grace period is. A select on ctx.Done would remove it.
func (s *source) awaitsCancellation(fn function, wait inspector.Cursor, ctx types.Object) bool {
	ended := s.endOf(ctx, fn.body)
	for c := range wait.Enclosing() {
		switch n := c.Node().(type) {
		case *ast.FuncLit, *ast.FuncDecl:
			return false
		case *ast.CommClause:
			if n.Comm != nil && ended.MatchString(s.text(n.Comm)) {
				return true
			}
		case *ast.CaseClause:
			if slices.ContainsFunc(n.List, func(test ast.Expr) bool { return ended.MatchString(s.text(test)) }) {
				return true
			}
		case *ast.SwitchStmt:
			if n.Tag != nil && ended.MatchString(s.text(n.Tag)) {
				return true
			}
		case *ast.IfStmt:
			if ended.Match(s.header(n)) {
				return true
			}
		}
		for earlier, ok := c.PrevSibling(); ok; earlier, ok = earlier.PrevSibling() {
			if _, otherCase := earlier.Node().(*ast.CommClause); !otherCase && s.outlives(earlier.Node(), ended) {
				return true
			}
		}
	}
	return false
}

// endOf matches the ways in which a body asks whether ctx has ended.
func (s *source) endOf(ctx types.Object, body *ast.BlockStmt) *regexp.Regexp {
	name := regexp.QuoteMeta(ctx.Name())
	ways := []string{`\b` + name + `\.(Done|Err)\(\)`, `\bCause\(` + name + `\)`}
	for n := range ast.Preorder(body) {
		if alias, ok := n.(*ast.AssignStmt); ok && s.text(alias.Rhs[0]) == ctx.Name()+".Done()" {
			ways = append(ways, `<-\s*`+regexp.QuoteMeta(s.text(alias.Lhs[0]))+`\b`)
		}
	}
	return regexp.MustCompile(strings.Join(ways, "|"))
}

// outlives reports whether a statement sees the context end and then carries on.
func (s *source) outlives(stmt ast.Node, ended *regexp.Regexp) (found bool) {
	ast.Inspect(stmt, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ExprStmt:
			_, receives := n.X.(*ast.UnaryExpr)
			found = found || receives && ended.MatchString(s.text(n))
		case *ast.CommClause:
			if n.Comm != nil && ended.MatchString(s.text(n.Comm)) {
				found = found || !slices.ContainsFunc(n.Body, isReturn)
				return false
			}
		case *ast.ForStmt:
			found = found || n.Cond != nil && ended.MatchString(s.text(n.Cond))
		case *ast.IfStmt:
			test, ok := n.Cond.(*ast.BinaryExpr)
			leavesOnceEnded := (!ok || test.Op != token.EQL) && slices.ContainsFunc(n.Body.List, isReturn)
			found = found || ended.Match(s.header(n)) && !leavesOnceEnded
		}
		return !found
	})
	return found
}

// header returns the text of an if statement up to its body.
func (s *source) header(stmt *ast.IfStmt) []byte {
	f := s.fileOf(stmt.Pos())
	return f.src[f.lines.Offset(stmt.Pos()):f.lines.Offset(stmt.Body.Pos())]
}

func isReturn(stmt ast.Stmt) bool {
	_, ok := stmt.(*ast.ReturnStmt)
	return ok
}
