package main

import (
	"go/ast"
	"go/types"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// A mutation is a way to damage a select that waits on a timer.
type mutation int

const (
	deleteDone mutation = iota // delete its X.Done() cases
	keepTimers                 // delete every case but its timers
)

func (m mutation) String() string {
	if m == deleteDone {
		return "`Done()` deleted"
	}
	return "only timers left"
}

// A mutant is a file with one select damaged. Every line keeps its number.
type mutant struct {
	mutation    mutation
	file        string // from the top of the tree
	first, last int    // the select's lines
	remaining   []string
	source      []byte
}

// findMutants returns the mutants of each production select in the tree that
// has a timer case and no default.
func findMutants(tree string) ([]mutant, error) {
	var mutants []mutant
	packages := newLoader(tree)
	err := fs.WalkDir(os.DirFS(tree), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir != "." && skipsFolder(entry.Name()) {
			return fs.SkipDir
		}
		f, err := packages.load(dir)
		if err != nil {
			return err
		}
		for _, file := range f.files {
			if !ast.IsGenerated(file.syntax) {
				mutants = append(mutants, file.mutants(f.info)...)
			}
		}
		return nil
	})
	return mutants, err
}

// skipsFolder is true of the folders that the go command ignores, and of the
// Clock's, which are exempt.
func skipsFolder(name string) bool {
	return isHidden(name) || slices.Contains([]string{"vendor", "testdata", "clock", "clocktest"}, name)
}

func (f sourceFile) mutants(info *types.Info) []mutant {
	var mutants []mutant
	for _, decl := range f.syntax.Decls {
		for node := range ast.Preorder(decl) {
			if stmt, ok := node.(*ast.SelectStmt); ok {
				mutants = append(mutants, f.selectMutants(stmt, timersIn(decl, info))...)
			}
		}
	}
	return mutants
}

func (f sourceFile) selectMutants(stmt *ast.SelectStmt, known timers) []mutant {
	var done, others []*ast.CommClause
	for _, item := range stmt.Body.List {
		clause := item.(*ast.CommClause)
		if clause.Comm == nil {
			return nil
		}
		channel := receivedFrom(clause)
		if known.isTimer(channel) {
			continue
		}
		others = append(others, clause)
		if isDone(channel) {
			done = append(done, clause)
		}
	}
	if len(others) == len(stmt.Body.List) {
		return nil
	}
	var mutants []mutant
	if len(done) > 0 {
		mutants = append(mutants, f.without(deleteDone, stmt, done))
	}
	if len(others) > 0 {
		mutants = append(mutants, f.without(keepTimers, stmt, others))
	}
	return mutants
}

// without overwrites some of a select's cases, and their bodies, with spaces.
func (f sourceFile) without(how mutation, stmt *ast.SelectStmt, deleted []*ast.CommClause) mutant {
	m := mutant{
		mutation: how,
		file:     f.name,
		first:    f.lines.PositionFor(stmt.Pos(), false).Line,
		last:     f.lines.PositionFor(stmt.End(), false).Line,
		source:   slices.Clone(f.source),
	}
	for n, item := range stmt.Body.List {
		clause := item.(*ast.CommClause)
		if !slices.Contains(deleted, clause) {
			code := string(f.source[f.lines.Offset(clause.Comm.Pos()):f.lines.Offset(clause.Comm.End())])
			m.remaining = append(m.remaining, strings.Join(strings.Fields(code), " "))
			continue
		}
		end := stmt.Body.Rbrace
		if n+1 < len(stmt.Body.List) {
			end = stmt.Body.List[n+1].Pos()
		}
		for i := f.lines.Offset(clause.Pos()); i < f.lines.Offset(end); i++ {
			if m.source[i] != '\n' {
				m.source[i] = ' '
			}
		}
	}
	return m
}

// receivedFrom returns the channel that a case receives from, or nil if it sends.
func receivedFrom(clause *ast.CommClause) ast.Expr {
	var receive ast.Expr
	switch comm := clause.Comm.(type) {
	case *ast.ExprStmt:
		receive = comm.X
	case *ast.AssignStmt:
		receive = comm.Rhs[0]
	}
	if unary, ok := ast.Unparen(receive).(*ast.UnaryExpr); ok {
		return ast.Unparen(unary.X)
	}
	return nil
}

func isDone(channel ast.Expr) bool {
	call, ok := channel.(*ast.CallExpr)
	if !ok {
		return false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && method.Sel.Name == "Done"
}
