package fix

import (
	"bytes"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// A function is a declared function or a literal.
type function struct {
	receiver  *ast.FieldList
	signature *ast.FuncType
	body      *ast.BlockStmt
}

// functionsAround returns the functions that contain at, innermost first.
func functionsAround(at inspector.Cursor) (fns []function) {
	for c := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		switch n := c.Node().(type) {
		case *ast.FuncDecl:
			fns = append(fns, function{n.Recv, n.Type, n.Body})
		case *ast.FuncLit:
			fns = append(fns, function{nil, n.Type, n.Body})
		}
	}
	return fns
}

func enclosingFunc(stmt inspector.Cursor) function { return functionsAround(stmt)[0] }

func fields(list *ast.FieldList) []*ast.Field {
	if list == nil {
		return nil
	}
	return list.List
}

// visible returns the parameters of a list that their names still mean at pos.
func (f *file) visible(list *ast.FieldList, pos token.Pos) (params []types.Object) {
	for _, field := range fields(list) {
		for _, name := range field.Names {
			if param := f.pkg.TypesInfo.Defs[name]; param != nil && f.lookup(name.Name, pos) == param {
				params = append(params, param)
			}
		}
	}
	return params
}

func (f *file) lookup(name string, pos token.Pos) types.Object {
	_, object := f.pkg.TypesInfo.Scopes[f.syntax].Innermost(pos).LookupParent(name, pos)
	return object
}

// meansTheSame reports whether no name in the type is shadowed at pos.
func (f *file) meansTheSame(typ ast.Expr, pos token.Pos) bool {
	for n := range ast.Preorder(typ) {
		if id, ok := n.(*ast.Ident); ok && f.lookup(id.Name, id.Pos()) != f.lookup(id.Name, pos) {
			return false
		}
	}
	return true
}

// contextAt returns fn's context parameter, if it has exactly one.
func (f *file) contextAt(fn function, pos token.Pos) types.Object {
	contexts := slices.DeleteFunc(f.visible(fn.signature.Params, pos), func(param types.Object) bool {
		return types.Unalias(param.Type()).String() != "context.Context"
	})
	if len(contexts) != 1 {
		return nil
	}
	return contexts[0]
}

// clockAt spells the Clock that is in scope at a wait, if there is exactly one
// and nothing suggests that it may be nil.
func (f *file) clockAt(at inspector.Cursor) (string, bool) {
	var clocks []string
	fns, pos := functionsAround(at), at.Node().Pos()
	for _, fn := range fns {
		for _, param := range f.visible(fn.signature.Params, pos) {
			if f.isClock(param.Type()) {
				clocks = append(clocks, param.Name())
			}
		}
		for _, receiver := range f.visible(fn.receiver, pos) {
			clocks = append(clocks, f.clockFields(receiver)...)
		}
	}
	if len(clocks) != 1 || f.mayBeNil(fns[len(fns)-1].body, clocks[0]) {
		return "", false
	}
	return clocks[0], true
}

func (f *file) clockFields(receiver types.Object) (clocks []string) {
	named := nameOf(receiver.Type())
	if named == nil {
		return nil
	}
	if s, ok := named.Type().Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			if field.Name() != "_" && (field.Exported() || field.Pkg() == f.pkg.Types) && f.isClock(field.Type()) {
				clocks = append(clocks, receiver.Name()+"."+field.Name())
			}
		}
	}
	if clocks != nil && f.variesByBuild(named) {
		return nil
	}
	return clocks
}

// variesByBuild reports whether a file of another build declares the type too.
func (f *file) variesByBuild(t *types.TypeName) bool {
	return f.pkg.Fset.File(t.Pos()) != f.lines && slices.ContainsFunc(f.pkg.IgnoredFiles, func(path string) bool {
		src, err := os.ReadFile(path)
		return err != nil || bytes.Contains(src, []byte("type "+t.Name()+" ")) || bytes.Contains(src, []byte("\t"+t.Name()+" struct"))
	})
}

// mayBeNil reports whether the body tests a value, or what it is a field of,
// for nil.
func (f *file) mayBeNil(body *ast.BlockStmt, value string) bool {
	owner, _, _ := strings.Cut(value, ".")
	for n := range ast.Preorder(body) {
		if test, ok := n.(*ast.BinaryExpr); ok {
			operands := []string{f.text(test.X), f.text(test.Y)}
			if slices.Contains(operands, "nil") && (slices.Contains(operands, value) || slices.Contains(operands, owner)) {
				return true
			}
		}
	}
	return false
}

func nameOf(t types.Type) *types.TypeName {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok {
		return named.Obj()
	}
	return nil
}

// isClock reports whether t is named as a Clock is, and has the After of package time.
func (f *file) isClock(t types.Type) bool {
	named := nameOf(t)
	if named == nil || !strings.HasSuffix(named.Name(), "Clock") && named.Name() != "clock" {
		return false
	}
	after, _, _ := types.LookupFieldOrMethod(t, true, f.pkg.Types, "After")
	method, ok := after.(*types.Func)
	if !ok {
		return false
	}
	in, out := method.Signature().Params(), method.Signature().Results()
	return in.Len() == 1 && types.Unalias(in.At(0).Type()).String() == "time.Duration" &&
		out.Len() == 1 && out.At(0).Type().String() == "<-chan time.Time"
}
