package typed

import (
	"go/ast"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/catalog"
)

// A Program answers one goroutine's questions about a tree.
type Program struct {
	Catalog catalog.Catalog

	tree   *Tree
	builds map[*File]*build
	faults map[*File]bool
}

// Program starts a series of questions, with the libraries that they may assume.
func (t *Tree) Program(c catalog.Catalog) *Program {
	return &Program{Catalog: c, tree: t, builds: map[*File]*build{}, faults: map[*File]bool{}}
}

// Open parses a declaration. If it is not Go, Open returns nil and its file is
// among the [Program.TakeFaults].
func (p *Program) Open(d *Decl) *Code {
	file := d.parse(d.End)
	if file == nil {
		p.faults[d.File] = true
		return nil
	}
	root, _ := inspector.New([]*ast.File{file}).Root().FindNode(file.Decls[0])
	return &Code{Decl: d, Root: root, program: p, syntax: file}
}

// TakeFaults returns the files that an answer has needed since the last call,
// and that are not Go.
func (p *Program) TakeFaults() []*File {
	faults := slices.SortedFunc(maps.Keys(p.faults), func(a, b *File) int { return strings.Compare(a.Path(), b.Path()) })
	clear(p.faults)
	return faults
}

// packageOf returns the package that f is compiled in, in a build that includes it.
func (p *Program) packageOf(f *File) pkg {
	if p.builds[f] == nil {
		p.builds[f] = f.findBuild()
	}
	return pkg{f.Folder, f.Header().Package, f.IsTest(), p.builds[f]}
}

// Resolve returns the folder and the name of the package that one of f's imports
// means: the repository's, else the catalogue's. The folder is nil if it is neither.
func (p *Program) Resolve(f *File, importPath string) (folder *Folder, name string) {
	if m := f.Folder.module(); m != nil {
		folder = m.resolve(importPath)
	}
	if library := p.Catalog[importPath]; folder == nil && library != nil {
		folder = p.tree.library(library)
	}
	if folder == nil {
		return nil, ""
	}
	return folder, folder.name()
}

// imported returns the package that one of f's imports means, for code in home.
// An external test sees its folder's package with the tests that are in it.
func (p *Program) imported(home pkg, f *File, importPath string) (pkg, bool) {
	folder, name := p.Resolve(f, importPath)
	return pkg{folder, name, home.tests && folder == home.folder, home.build}, folder != nil
}

// importNamed returns the path of the package that f knows by a name.
func (p *Program) importNamed(f *File, name string) (string, bool) {
	imports := f.Header().Imports
	for _, i := range imports {
		if i.Name == name {
			return i.Path, true
		}
	}
	// Most packages are named as their path suggests, so those are tried first.
	for _, usual := range []bool{true, false} {
		for _, i := range imports {
			if i.Name != "" || (catalog.AssumedName(i.Path) == name) != usual {
				continue
			}
			if folder, declared := p.Resolve(f, i.Path); declared == name || folder == nil && usual {
				return i.Path, true
			}
		}
	}
	return "", false
}
