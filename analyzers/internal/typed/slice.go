package typed

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A slice is the declarations that give one root declaration its types. It
// takes in what the root names, what those name, and so on. Of each type it
// takes only the fields and methods whose names something selects, which is
// what keeps it small in a large program.
type slice struct {
	*Program
	root *Code
	home *part // the root's own package

	parts    map[pkg]*part
	included map[*Decl]bool
	selected map[string]bool
	types    []member // the type declarations, whose members may be selected later
	grown    bool     // something was selected since the types were last looked at
}

// A part is what a slice holds of one package.
type part struct {
	pkg
	path    string
	decls   []*Decl
	seen    map[string]bool            // the names that were looked up
	imports map[*File]map[string]*part // by the name that the file uses
	dots    map[*File][]*part
	checked checked
}

type member struct {
	part *part
	decl *Decl
}

// alwaysSelected are the members by which rules recognize contexts, clocks and timers.
var alwaysSelected = []string{"Context", "Done", "Err", "Deadline", "Value", "Sleep", "After", "NewTimer", "C", "Chan"}

func newSlice(root *Code) *slice {
	s := &slice{
		Program: root.program, root: root,
		parts: map[pkg]*part{}, included: map[*Decl]bool{root.Decl: true}, selected: map[string]bool{},
	}
	for _, name := range alwaysSelected {
		s.selected[name] = true
	}
	s.home = s.part(s.packageOf(root.File), root.File.Folder.importPath())
	s.home.decls = append(s.home.decls, root.Decl)
	if root.Receiver == "" {
		for _, name := range root.Names {
			s.home.seen[name] = true
		}
	}
	s.selectReceiversFields()
	s.follow(s.home, root.File, root.Root.Node())
	for s.grown = true; s.grown; {
		s.grown = false
		for i := 0; i < len(s.types); i++ { // the list grows meanwhile
			s.followMembers(s.types[i])
		}
	}
	return s
}

func (s *slice) part(p pkg, path string) *part {
	if s.parts[p] == nil {
		s.parts[p] = &part{pkg: p, path: path, seen: map[string]bool{}, imports: map[*File]map[string]*part{}, dots: map[*File][]*part{}}
	}
	return s.parts[p]
}

// selectReceiversFields selects the fields that may hold a method's context,
// which the method need not mention.
func (s *slice) selectReceiversFields() {
	d := s.root.ReceiverType()
	if d == nil || d.Signature() == nil {
		return
	}
	for n := range ast.Preorder(d.Signature()) {
		field, ok := n.(*ast.Field)
		if !ok {
			continue
		}
		switch field.Type.(type) {
		case *ast.Ident, *ast.SelectorExpr: // a context is an interface
			for _, name := range field.Names {
				s.selected[name.Name] = true
			}
		}
	}
}

// follow takes in all that a piece of f names.
func (s *slice) follow(p *part, f *File, n ast.Node) {
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Field:
			s.follow(p, f, n.Type)
			return false
		case *ast.FuncDecl: // its name refers to nothing
			if n.Recv != nil {
				s.follow(p, f, n.Recv)
			}
			s.follow(p, f, n.Type)
			if n.Body != nil {
				s.follow(p, f, n.Body)
			}
			return false
		case *ast.SelectorExpr:
			s.followSelector(p, f, n)
			return false
		case *ast.KeyValueExpr:
			if key, ok := n.Key.(*ast.Ident); ok {
				s.selectName(key.Name)
			}
		case *ast.Ident:
			s.followName(p, f, n.Name)
		}
		return true
	})
}

func (s *slice) followSelector(p *part, f *File, n *ast.SelectorExpr) {
	// A local variable may hide the package, so the name is also selected.
	s.selectName(n.Sel.Name)
	qualifier, ok := n.X.(*ast.Ident)
	if !ok {
		s.follow(p, f, n.X)
		return
	}
	if p.imports[f] == nil {
		p.imports[f] = map[string]*part{}
	}
	target, ok := p.imports[f][qualifier.Name]
	if !ok {
		path, _ := s.importNamed(f, qualifier.Name)
		target = s.importedPart(f, path)
		p.imports[f][qualifier.Name] = target
	}
	if target != nil {
		s.lookUp(target, n.Sel.Name)
	} else {
		s.followName(p, f, qualifier.Name)
	}
}

func (s *slice) importedPart(f *File, path string) *part {
	if path == "" {
		return nil
	}
	if target, ok := s.imported(s.home.pkg, f, path); ok {
		return s.part(target, path)
	}
	return nil
}

func (s *slice) selectName(name string) {
	if !s.selected[name] {
		s.selected[name], s.grown = true, true
	}
}

func (s *slice) followName(p *part, f *File, name string) {
	s.lookUp(p, name)
	if !token.IsExported(name) {
		return
	}
	for _, i := range f.Header().Imports {
		if i.Name != "." {
			continue
		}
		if target := s.importedPart(f, i.Path); target != nil {
			if !slices.Contains(p.dots[f], target) {
				p.dots[f] = append(p.dots[f], target)
			}
			s.lookUp(target, name)
		}
	}
}

// lookUp takes in the package-level declaration of a name, if there is one.
func (s *slice) lookUp(p *part, name string) {
	if p.seen[name] || name == "_" || name == "init" {
		return
	}
	p.seen[name] = true
	d := p.named(name)
	// Most names that the build lacks are local or predeclared.
	if d == nil && types.Universe.Lookup(name) == nil && (p != s.home || !s.root.binds(name)) {
		d = p.namedAnywhere(name)
		if f := p.mayHide(name); d == nil && f != nil {
			s.faults[f] = true
		}
	}
	if d != nil {
		s.include(p, d)
	}
}

func (s *slice) include(p *part, d *Decl) {
	if s.included[d] {
		return
	}
	s.included[d] = true
	syntax := d.Signature()
	if syntax == nil {
		s.faults[d.File] = true
		return
	}
	p.decls = append(p.decls, d)
	if d.Keyword != token.TYPE {
		s.follow(p, d.File, syntax)
		return
	}
	s.types = append(s.types, member{p, d})
	s.grown = true
}

// followMembers takes in the selected fields and methods of a type.
func (s *slice) followMembers(m member) {
	s.follow(m.part, m.decl.File, s.pruned(m.decl))
	for _, method := range m.part.methods(m.decl, s.selected) {
		s.include(m.part, method)
	}
}

// pruned returns a copy of a type's declaration without the members that
// nothing selects. Embedded ones stay, since they may promote what is selected,
// and so do contexts, which a method has without selecting them.
func (s *slice) pruned(d *Decl) ast.Decl {
	keep := func(list *ast.FieldList) *ast.FieldList {
		kept := &ast.FieldList{Opening: list.Opening, Closing: list.Closing}
		for _, field := range list.List {
			selected := slices.ContainsFunc(field.Names, func(name *ast.Ident) bool { return s.selected[name.Name] })
			qualified, ok := field.Type.(*ast.SelectorExpr)
			if selected || field.Names == nil || ok && qualified.Sel.Name == "Context" {
				kept.List = append(kept.List, field)
			}
		}
		return kept
	}
	decl := *d.Signature().(*ast.GenDecl)
	spec := *decl.Specs[0].(*ast.TypeSpec)
	switch t := spec.Type.(type) {
	case *ast.StructType:
		// A test's table may be filled by position, so its type stays whole.
		if !d.File.IsTest() && !d.File.Imports("testing") {
			spec.Type = &ast.StructType{Struct: t.Struct, Fields: keep(t.Fields)}
		}
	case *ast.InterfaceType:
		spec.Type = &ast.InterfaceType{Interface: t.Interface, Methods: keep(t.Methods)}
	}
	decl.Specs = []ast.Spec{&spec}
	return &decl
}
