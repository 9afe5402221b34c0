package rewrite

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/tools/go/ast/inspector"
)

// source is a package, with what is needed to ask about its syntax.
type source struct {
	Package
	root   inspector.Cursor
	files  map[*token.File]*file
	byPath map[string]*file
	// unseen are the package's files that have no types here: those of other builds,
	// cgo's input, and perhaps the tests. They are parsed when first needed.
	unseen func() []*ast.File
}

// A file is one of the package's, with its text.
type file struct {
	path        string
	syntax      *ast.File
	lines       *token.File
	src         []byte
	isGenerated bool
	kept        map[int]bool // the lines that must not change
}

func readSource(pkg Package, kept []Site) (*source, error) {
	s := &source{Package: pkg, root: inspector.New(pkg.Files).Root(), files: map[*token.File]*file{}, byPath: map[string]*file{}}
	for _, syntax := range pkg.Files {
		lines := pkg.Fset.File(syntax.FileStart)
		f := &file{path: lines.Name(), syntax: syntax, lines: lines, isGenerated: ast.IsGenerated(syntax), kept: map[int]bool{}}
		s.files[lines], s.byPath[f.path] = f, f
		var err error
		if f.src, err = pkg.ReadFile(f.path); err != nil {
			return nil, err
		}
		if len(f.src) != lines.Size() {
			return nil, fmt.Errorf("%s changed while it was being read", f.path)
		}
	}
	for _, site := range kept {
		if f := s.byPath[site.Path]; f != nil {
			f.kept[f.lineOf(f.lines.Pos(site.Offset))] = true
		}
	}
	entries, err := os.ReadDir(pkg.Dir)
	s.unseen = sync.OnceValue(func() []*ast.File { return s.parseUnseen(entries) })
	return s, err
}

func (s *source) parseUnseen(entries []os.DirEntry) (unseen []*ast.File) {
	for _, e := range entries {
		path := filepath.Join(s.Dir, e.Name())
		if s.byPath[path] != nil || !strings.HasSuffix(path, ".go") {
			continue
		}
		// What does not parse is in no build, and the part that does is still worth a look.
		syntax, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if syntax != nil && syntax.Name.Name == s.Types.Name() {
			unseen = append(unseen, syntax)
		}
	}
	return unseen
}

func (f *file) lineOf(pos token.Pos) int { return f.lines.PositionFor(pos, false).Line }

func (s *source) fileOf(pos token.Pos) *file { return s.files[s.Fset.File(pos)] }

func (s *source) text(n ast.Node) string {
	f := s.fileOf(n.Pos())
	return string(f.src[f.lines.Offset(n.Pos()):f.lines.Offset(n.End())])
}

func (s *source) isKept(pos token.Pos) bool {
	f := s.fileOf(pos)
	return f.kept[f.lineOf(pos)]
}

func (s *source) isTest(pos token.Pos) bool { return strings.HasSuffix(s.fileOf(pos).path, "_test.go") }

// lookup returns what a name means at a position.
func (s *source) lookup(name string, pos token.Pos) types.Object {
	_, object := s.Info.Scopes[s.fileOf(pos).syntax].Innermost(pos).LookupParent(name, pos)
	return object
}

// unseenNodes yields every node of the unseen files.
func (s *source) unseenNodes() iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		for _, f := range s.unseen() {
			for n := range ast.Preorder(f) {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// each yields the nodes of one type below a cursor, in source order.
func each[N ast.Node](below inspector.Cursor) iter.Seq2[inspector.Cursor, N] {
	return func(yield func(inspector.Cursor, N) bool) {
		var kind N
		for c := range below.Preorder(kind) {
			if !yield(c, c.Node().(N)) {
				return
			}
		}
	}
}

// variable returns the variable or field that an expression names, or nil.
func (s *source) variable(e ast.Expr) *types.Var {
	var name *ast.Ident
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		name = e
	case *ast.SelectorExpr:
		name = e.Sel
	}
	if v, ok := s.Info.ObjectOf(name).(*types.Var); ok {
		return v.Origin()
	}
	return nil
}

func (s *source) isNil(e ast.Expr) bool { return s.Info.Types[e].IsNil() }

// comparedWithNil returns what an expression compares with nil, or nil.
func (s *source) comparedWithNil(e ast.Expr) ast.Expr {
	test, ok := ast.Unparen(e).(*ast.BinaryExpr)
	switch {
	case ok && s.isNil(test.Y):
		return test.X
	case ok && s.isNil(test.X):
		return test.Y
	}
	return nil
}

// isTestedForNil reports whether code compares a variable or a field with nil.
func (s *source) isTestedForNil(v *types.Var, code inspector.Cursor) bool {
	for _, test := range each[*ast.BinaryExpr](code) {
		if operand := s.comparedWithNil(test); operand != nil && s.variable(operand) == v {
			return true
		}
	}
	return false
}

// namedOf returns the declared type that t is, or points to, or nil.
func namedOf(t types.Type) *types.TypeName {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Origin().Obj()
	}
	return nil
}

// is reports whether t is the type with a full name, such as "time.Time".
func is(t types.Type, name string) bool {
	return t != nil && types.TypeString(types.Unalias(t), nil) == name
}

// A function is a declared function or a literal.
type function struct {
	at        inspector.Cursor
	receiver  *ast.FieldList
	signature *ast.FuncType
	body      *ast.BlockStmt
}

// functionsAround returns the functions that contain at, innermost first.
func functionsAround(at inspector.Cursor) (fns []function) {
	for c := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		switch n := c.Node().(type) {
		case *ast.FuncDecl:
			fns = append(fns, function{c, n.Recv, n.Type, n.Body})
		case *ast.FuncLit:
			fns = append(fns, function{c, nil, n.Type, n.Body})
		}
	}
	return fns
}

func fields(list *ast.FieldList) []*ast.Field {
	if list == nil {
		return nil
	}
	return list.List
}

// visible returns the parameters of a list that their names still mean at pos.
func (s *source) visible(list *ast.FieldList, pos token.Pos) (params []*types.Var) {
	for _, field := range fields(list) {
		for _, name := range field.Names {
			if param, ok := s.Info.Defs[name].(*types.Var); ok && s.lookup(name.Name, pos) == param {
				params = append(params, param)
			}
		}
	}
	return params
}
