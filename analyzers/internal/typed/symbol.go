package typed

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// A Symbol is a package-level name or a method. Its zero value is none.
type Symbol struct {
	Path string // of its package
	Name string // "Name", or "Type.Name" for a method
	// Decl declares it, or the interface that it is a method of. It is nil if
	// neither the repository nor the catalogue does.
	Decl *Decl
}

// Is reports whether the symbol has one of the names in a package.
func (s Symbol) Is(path string, names ...string) bool {
	return s.Path == path && slices.Contains(names, s.Name)
}

// Imported returns the package and the name of e if it is a name from another
// package. It seldom needs a type check.
func (c *Code) Imported(e ast.Expr) (path, name string) {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		qualifier, ok := e.X.(*ast.Ident)
		if !ok {
			return "", ""
		}
		if path, ok := c.program.importNamed(c.File, qualifier.Name); ok && !c.isDeclaredHere(qualifier) {
			return path, e.Sel.Name
		}
	case *ast.Ident:
		for _, i := range c.File.Header().Imports {
			if i.Name != "." || !token.IsExported(e.Name) {
				continue
			}
			target, ok := c.imported(i.Path)
			if ok && target.named(e.Name) != nil && !c.isDeclaredHere(e) {
				return i.Path, e.Name
			}
		}
	}
	return "", ""
}

func (c *Code) imported(path string) (pkg, bool) {
	return c.program.imported(c.program.packageOf(c.File), c.File, path)
}

// binds reports whether the declaration may declare a name within itself.
func (c *Code) binds(name string) bool {
	if c.bound == nil {
		c.bound = map[string]bool{}
		for cur := range c.Root.Preorder((*ast.Ident)(nil)) {
			switch cur.ParentEdgeKind() {
			case edge.AssignStmt_Lhs, edge.ValueSpec_Names, edge.Field_Names, edge.RangeStmt_Key, edge.RangeStmt_Value, edge.TypeSpec_Name:
				c.bound[cur.Node().(*ast.Ident).Name] = true
			}
		}
	}
	return c.bound[name]
}

// isDeclaredHere reports whether id means something that is local to the declaration.
func (c *Code) isDeclaredHere(id *ast.Ident) bool {
	if !c.binds(id.Name) {
		return false
	}
	switch object := c.Info().ObjectOf(id).(type) {
	case nil, *types.PkgName:
		return false
	default:
		return object.Pkg() != nil && object.Parent() != object.Pkg().Scope()
	}
}

// Symbol returns what e names. Only a method needs a type check as a rule.
func (c *Code) Symbol(e ast.Expr) Symbol {
	e = Uninstantiated(e)
	if path, name := c.Imported(e); name != "" {
		symbol := Symbol{Path: path, Name: name}
		if target, ok := c.imported(path); ok {
			symbol.Decl = target.namedAnywhere(name)
		}
		return symbol
	}
	switch e := e.(type) {
	case *ast.Ident:
		if d := c.program.packageOf(c.File).namedAnywhere(e.Name); d != nil && !c.isDeclaredHere(e) {
			return Symbol{c.File.Folder.importPath(), e.Name, d}
		}
	case *ast.SelectorExpr:
		if method, ok := c.Info().Uses[e.Sel].(*types.Func); ok && method.Signature().Recv() != nil {
			return c.SymbolOf(method)
		}
	}
	return Symbol{}
}

// SymbolOf returns the symbol of a method or a type from this declaration's types.
func (c *Code) SymbolOf(object types.Object) Symbol {
	d := c.PlaceOf(object).Decl
	if d == nil {
		return Symbol{}
	}
	name := d.Name()
	if method, ok := object.(*types.Func); ok && types.IsInterface(method.Signature().Recv().Type()) {
		if d.Keyword != token.TYPE {
			return Symbol{} // its interface has no name
		}
		name += "." + object.Name()
	}
	return Symbol{object.Pkg().Path(), name, d}
}

// Uninstantiated returns e without parentheses and type arguments.
func Uninstantiated(e ast.Expr) ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return ast.Unparen(e.X)
	case *ast.IndexListExpr:
		return ast.Unparen(e.X)
	default:
		return e
	}
}

// ReceiverType returns the declaration of a method's type, or nil.
func (c *Code) ReceiverType() *Decl {
	if c.Receiver == "" {
		return nil
	}
	return c.program.packageOf(c.File).namedAnywhere(c.Receiver)
}
