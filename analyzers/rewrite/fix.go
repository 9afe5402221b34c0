package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
)

// A fix is edits that are made together or not at all. Those for one type are one
// fix, so that the type never sees two times.
type fix struct {
	sites      []Site
	edits      []fileEdit
	imports    []newImport
	mergedInto *fix
}

type fileEdit struct {
	file *file
	edit
}

type newImport struct {
	file *file
	name string // in the file
	pkg  *types.Package
}

func (p *planner) newFix() *fix {
	f := &fix{}
	p.fixes = append(p.fixes, f)
	return f
}

// current returns the fix that f has become part of.
func (f *fix) current() *fix {
	for f.mergedInto != nil {
		f = f.mergedInto
	}
	return f
}

// merge makes two fixes one, and returns it.
func (f *fix) merge(other *fix) *fix {
	f, other = f.current(), other.current()
	if f != other {
		f.sites = append(f.sites, other.sites...)
		f.edits = append(f.edits, other.edits...)
		f.imports = append(f.imports, other.imports...)
		*other = fix{mergedInto: f}
	}
	return f
}

func (p *planner) edit(f *fix, start, end token.Pos, text string) {
	file := p.fileOf(start)
	f = f.current()
	f.edits = append(f.edits, fileEdit{file, edit{file.lines.Offset(start), file.lines.Offset(end), text}})
}

func (p *planner) replace(f *fix, n ast.Node, text string) { p.edit(f, n.Pos(), n.End(), text) }

func (p *planner) insert(f *fix, pos token.Pos, text string) { p.edit(f, pos, pos, text) }

func (f *fix) resolves(site Site) {
	f = f.current()
	if !slices.Contains(f.sites, site) {
		f.sites = append(f.sites, site)
	}
}

// spell returns the name of a type at a position, and imports what that needs.
func (p *planner) spell(f *fix, t types.Type, pos token.Pos) string {
	return types.TypeString(t, func(pkg *types.Package) string { return p.qualifier(f, pkg, pos) })
}

func (p *planner) qualifier(f *fix, pkg *types.Package, pos token.Pos) string {
	if pkg.Path() == p.Types.Path() {
		return ""
	}
	file := p.fileOf(pos)
	for _, spec := range file.syntax.Imports {
		if name := p.Info.PkgNameOf(spec); name != nil && name.Imported().Path() == pkg.Path() && p.lookup(name.Name(), pos) == name {
			return name.Name()
		}
	}
	name := pkg.Name()
	for n := 1; p.isTaken(name, file); n++ {
		name = pkg.Name() + "pkg"
		if n > 1 {
			name += strconv.Itoa(n)
		}
	}
	f = f.current()
	f.imports = append(f.imports, newImport{file, name, pkg})
	return name
}

// isTaken reports whether an import with a name would clash in a file, or be hidden.
func (p *planner) isTaken(name string, f *file) bool {
	return p.Types.Scope().Lookup(name) != nil || declares(p.Info.Scopes[f.syntax], name) || p.unseenDeclares(name)
}

func declares(scope *types.Scope, name string) bool {
	for child := range scope.Children() {
		if declares(child, name) {
			return true
		}
	}
	return scope.Lookup(name) != nil
}

// unseenDeclares reports whether an unseen file declares a name for the whole package.
func (s *source) unseenDeclares(name string) bool {
	for _, f := range s.unseen() {
		for _, d := range f.Decls {
			if fn, ok := d.(*ast.FuncDecl); ok {
				if fn.Recv == nil && fn.Name.Name == name {
					return true
				}
				continue
			}
			for n := range ast.Preorder(d) {
				if declaresName(n, name) {
					return true
				}
			}
		}
	}
	return false
}

func declaresName(n ast.Node, name string) bool {
	switch n := n.(type) {
	case *ast.TypeSpec:
		return n.Name.Name == name
	case *ast.ValueSpec:
		return slices.ContainsFunc(n.Names, func(id *ast.Ident) bool { return id.Name == name })
	}
	return false
}
