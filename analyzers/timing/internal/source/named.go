package source

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// bare strips the pointer and the type arguments from a type.
func bare(typ ast.Expr) ast.Expr {
	switch n := ast.Unparen(typ).(type) {
	case *ast.StarExpr:
		return bare(n.X)
	case *ast.IndexExpr:
		return bare(n.X)
	case *ast.IndexListExpr:
		return bare(n.X)
	default:
		return n
	}
}

// Uninstantiated returns f if e is f[T], and otherwise e.
func (e Expr) Uninstantiated() Expr { return e.Sub(bare(e.Node)) }

func typeName(typ ast.Expr) string { return Expr{Node: bare(typ)}.Name() }

// typeDecls returns the package's declarations of the type that e names.
func (e Expr) typeDecls() []*decl {
	if id, ok := bare(e.Node).(*ast.Ident); ok {
		return ofKind(token.TYPE, e.Sub(id).decls())
	}
	return nil
}

// underlying follows the names that the package declares as far as they go.
func (e Expr) underlying() []Expr {
	decls := e.typeDecls()
	if decls == nil {
		return []Expr{e.Sub(bare(e.Node))}
	}
	return each(decls, func(d *decl) []Expr { return guarded(d, d.file.Expr(d.typ).underlying) })
}

// IsType reports whether the type e is, or stands for, a package's type.
func (e Expr) IsType(pkg, name string) bool {
	return All(e.underlying(), func(t Expr) bool { return t.Imports(pkg, name) })
}

// fields returns the fields of a struct type or the methods of an interface.
func (e Expr) fields() []*ast.Field {
	switch n := bare(e.Node).(type) {
	case *ast.StructType:
		return n.Fields.List
	case *ast.InterfaceType:
		return n.Methods.List
	}
	return nil
}

// embedded returns the types that a struct or interface type embeds.
func (e Expr) embedded() (types []Expr) {
	for _, field := range e.fields() {
		if field.Names == nil {
			types = append(types, e.Sub(field.Type))
		}
	}
	return types
}

// member finds a field or method of the type e, promoted ones included.
func (e Expr) member(name string) []*decl {
	if decls := e.typeDecls(); decls != nil {
		return each(decls, func(d *decl) []*decl {
			return guarded(d, func() []*decl {
				if fields := d.file.Expr(d.typ).ownField(name); fields != nil {
					return fields
				}
				if methods := d.methods(name); methods != nil {
					return methods
				}
				return d.file.Expr(d.typ).member(name)
			})
		})
	}
	if fields := e.ownField(name); fields != nil {
		return fields
	}
	for _, t := range e.embedded() {
		if promoted := t.member(name); promoted != nil {
			return promoted
		}
	}
	return nil
}

func (d *decl) methods(name string) []*decl {
	if d.scope != nil {
		return nil
	}
	return d.file.global(d.name.Name+"."+name, name)
}

func (e Expr) ownField(name string) []*decl {
	for _, field := range e.fields() {
		names := field.Names
		if names == nil {
			switch t := bare(field.Type).(type) {
			case *ast.Ident:
				names = []*ast.Ident{t}
			case *ast.SelectorExpr:
				names = []*ast.Ident{t.Sel}
			}
		}
		if i := slices.IndexFunc(names, func(id *ast.Ident) bool { return id.Name == name }); i >= 0 {
			return []*decl{e.File.memberDecl(names[i], field.Type)}
		}
	}
	return nil
}

// memberDecl returns the one decl of a field, so that decls compare by identity.
func (f *File) memberDecl(name *ast.Ident, typ ast.Expr) *decl {
	if f.members == nil {
		f.members = map[*ast.Ident]*decl{}
	}
	if f.members[name] == nil {
		f.members[name] = &decl{kind: token.VAR, name: name, file: f, typ: typ}
	}
	return f.members[name]
}

// IsA reports whether the value e has its member from a type whose name ends
// in one of the nouns: its own type, or one that it embeds or stands for.
// An unexported type may also be the noun itself, as in "clock".
func (e Expr) IsA(member string, nouns ...string) bool {
	return All(e.Types(), func(t Expr) bool { return t.provides(member, nouns) })
}

func (e Expr) provides(member string, nouns []string) bool {
	name := typeName(e.Node)
	if slices.ContainsFunc(nouns, func(noun string) bool { return strings.HasSuffix(name, noun) || name == strings.ToLower(noun) }) {
		return true
	}
	if decls := e.typeDecls(); decls != nil {
		return All(decls, func(d *decl) bool {
			return guarded(d, func() bool { return d.file.Expr(d.typ).provides(member, nouns) && d.methods(member) == nil })
		})
	}
	return e.ownField(member) == nil && slices.ContainsFunc(e.embedded(), func(t Expr) bool { return t.provides(member, nouns) })
}
