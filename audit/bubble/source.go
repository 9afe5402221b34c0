package bubble

import (
	"context"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/internal/gotool"
)

// source is the test files of a package, with their types.
type source struct {
	fset  *token.FileSet
	tests map[string]*testFunc
	funcs map[token.Pos]*testFunc // the tests and their helpers, by the position of the name
	twins map[string]bool         // the names that both the package and its external tests have
	files map[*token.File]*ast.File
	texts map[string][]byte
	// tried holds the files as the last trial had them.
	tried map[string]*audit.Rewrite
}

// A testFunc is the declaration of a function in a test file.
type testFunc struct {
	*ast.FuncDecl
	file   *ast.File
	info   *types.Info
	others map[token.Pos]*testFunc // the functions that it may use
}

func (s *suite) loadSource(ctx context.Context) (*source, error) {
	pkgs, err := gotool.Load(ctx, s.Module.Dir, []string{s.Dir}, true, "-tags="+s.Tags)
	if err != nil {
		return nil, err
	}
	src := &source{tests: map[string]*testFunc{}, funcs: map[token.Pos]*testFunc{}, twins: map[string]bool{}, files: map[*token.File]*ast.File{}, texts: map[string][]byte{}}
	for _, pkg := range pkgs {
		src.fset = pkg.Fset
		for _, file := range pkg.Syntax {
			path := pkg.Fset.File(file.FileStart).Name()
			if !strings.HasSuffix(path, "_test.go") {
				continue
			}
			if src.texts[path], err = os.ReadFile(path); err != nil {
				return nil, err
			}
			src.files[pkg.Fset.File(file.FileStart)] = file
			for _, d := range file.Decls {
				fn, ok := d.(*ast.FuncDecl)
				if !ok || fn.Body == nil {
					continue
				}
				src.funcs[fn.Name.Pos()] = &testFunc{fn, file, pkg.TypesInfo, src.funcs}
				if fn.Recv == nil {
					twin := src.tests[fn.Name.Name]
					src.twins[fn.Name.Name] = src.twins[fn.Name.Name] || twin != nil && twin.file.Name.Name != file.Name.Name
					src.tests[fn.Name.Name] = src.funcs[fn.Name.Pos()]
				}
			}
		}
	}
	return src, nil
}

// A place is a line of a file.
type place struct {
	path string
	line int
}

func (s *source) placeOf(n ast.Node) place { return s.placeAt(n.Pos()) }

func (s *source) placeAt(pos token.Pos) place {
	p := s.fset.PositionFor(pos, false)
	return place{p.Filename, p.Line}
}

// funcAt returns the function of a test file that has a place, or nil.
func (s *source) funcAt(at place) *testFunc {
	for _, fn := range s.funcs {
		if from := s.placeOf(fn); from.path == at.path && from.line <= at.line && at.line <= s.placeAt(fn.End()).line {
			return fn
		}
	}
	return nil
}

// withHelpers returns a test, and the functions of the test files that it uses.
func (s *source) withHelpers(test *testFunc) []*testFunc {
	all := []*testFunc{test}
	for i := 0; i < len(all); i++ {
		for n := range ast.Preorder(all[i].Body) {
			id, ok := n.(*ast.Ident)
			if !ok || all[i].info.Uses[id] == nil {
				continue
			}
			if helper := s.funcs[all[i].info.Uses[id].Pos()]; helper != nil && !slices.Contains(all, helper) {
				all = append(all, helper)
			}
		}
	}
	return all
}

// withComment returns where a statement begins, or the comment on the lines above it.
func (s *source) withComment(fn *testFunc, stmt ast.Stmt) token.Pos {
	for _, group := range fn.file.Comments {
		start, end := s.fset.PositionFor(group.Pos(), false), s.fset.PositionFor(group.End(), false)
		if at := s.fset.PositionFor(stmt.Pos(), false); end.Line == at.Line-1 && start.Column == at.Column {
			return group.Pos()
		}
	}
	return stmt.Pos()
}

// whyNot says why there is nothing to try for a test, if that is so.
func (s *source) whyNot(test string, before run) string {
	switch fn := s.tests[test]; {
	case fn == nil:
		return "its source was not found"
	case s.twins[test]:
		return "two tests of the package have this name"
	case before.waitsOutsideSubtests(test):
		return waitsOutside
	case ast.IsGenerated(fn.file):
		return "it is in a generated file"
	case len(fn.bodies(test, run{})) == 0:
		return "it has bubbles already, and waits outside them"
	}
	return ""
}

// calls reports whether a node is a call of the function with a full name, such as "time.Sleep".
func (fn *testFunc) calls(n ast.Node, name string) bool {
	if stmt, ok := n.(*ast.ExprStmt); ok {
		n = stmt.X
	}
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return false
	}
	callee, ok := typeutil.Callee(fn.info, call).(*types.Func)
	return ok && callee.FullName() == name
}

// A body is what is to run in one bubble: a test or a subtest that has no subtests itself.
type body struct {
	signature *ast.FuncType
	block     *ast.BlockStmt
	// value is set instead for a subtest whose function is not written in place.
	value ast.Expr
}

// bodies returns the parts of a test that need a bubble. A bubble cannot hold subtests,
// so each of those gets its own, unless a run has shown it to be quick and it has no timer that could make it flaky.
func (fn *testFunc) bodies(name string, before run) []body {
	return fn.bodiesIn(name, body{signature: fn.Type, block: fn.Body}, before)
}

func (fn *testFunc) bodiesIn(name string, b body, before run) (all []body) {
	isLeaf := true
	ast.Inspect(b.block, func(n ast.Node) bool {
		if fn.calls(n, "testing/synctest.Test") {
			isLeaf = false
			return false
		}
		call, ok := n.(*ast.CallExpr)
		if !ok || !fn.calls(call, "(*testing.T).Run") {
			return true
		}
		isLeaf = false
		sub := name + "/" + fn.subtestName(call.Args[0])
		if _, ran := before.tests[sub]; ran && before.took(sub) < worthwhile/10 && !fn.hasTimer(call) {
			return false
		}
		if literal, ok := call.Args[1].(*ast.FuncLit); ok {
			all = append(all, fn.bodiesIn(sub, body{signature: literal.Type, block: literal.Body}, before)...)
		} else {
			all = append(all, body{value: call.Args[1]})
		}
		return false
	})
	if isLeaf {
		return []body{b}
	}
	return all
}

func (fn *testFunc) hasTimer(in ast.Node) bool {
	for n := range ast.Preorder(in) {
		if fn.calls(n, "time.Sleep") || fn.calls(n, "time.After") || fn.calls(n, "time.NewTimer") {
			return true
		}
	}
	return false
}

// subtestName returns the name as package testing shows it, or "?" if it is computed.
func (fn *testFunc) subtestName(e ast.Expr) string {
	if value := fn.info.Types[e].Value; value != nil {
		return strings.ReplaceAll(constant.StringVal(value), " ", "_")
	}
	return "?"
}
