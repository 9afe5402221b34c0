package timing

import (
	"go/ast"
	"go/token"
	"iter"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
)

// mentions yields the references by a name in the code that can see what f
// declares: in its folder, and if everywhere is set also in those that import it.
func (s *scope) mentions(f *typed.File, name string, everywhere bool) iter.Seq2[*unit, inspector.Cursor] {
	return func(yield func(*unit, inspector.Cursor) bool) {
		for file := range seeing(f, everywhere && token.IsExported(name)) {
			for _, d := range file.DeclsAt(file.Mentions(name)) {
				u := s.open(d)
				if u == nil {
					continue
				}
				for _, at := range u.references(name) {
					if !yield(u, at) {
						return
					}
				}
			}
		}
	}
}

func seeing(f *typed.File, withImporters bool) iter.Seq[*typed.File] {
	return func(yield func(*typed.File) bool) {
		for _, sibling := range f.Folder.Files {
			if (sibling.IsTest() || !f.IsTest()) && !yield(sibling) {
				return
			}
		}
		if withImporters && !f.IsTest() {
			f.Folder.Importers()(yield)
		}
	}
}

// references returns the unit's uses of a name, plain or selected.
func (u *unit) references(name string) []inspector.Cursor {
	if u.referring == nil {
		u.referring = map[string][]inspector.Cursor{}
		for at := range u.Root.Preorder(referenceNodes...) {
			if isReference(at) {
				used := headName(at.Node().(ast.Expr))
				u.referring[used] = append(u.referring[used], at)
			}
		}
	}
	return u.referring[name]
}
