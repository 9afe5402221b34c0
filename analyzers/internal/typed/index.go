package typed

import (
	"cmp"
	"maps"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/internal/outline"
)

// A pkg is the files of a folder that have one package name, as one build sees them.
type pkg struct {
	folder *Folder
	name   string
	tests  bool // its _test.go files belong to it
	build  *build
}

// An index finds the declarations in some of a package's files by name.
type index struct {
	named   map[string]*Decl
	methods map[string]map[string]*Decl // by the name of their type, and then their own
	broken  []*File
}

// An indexKey selects files: the tests or the others, within the build or outside it.
type indexKey struct {
	name         string
	build        *build
	tests, built bool
}

func (p pkg) index(tests, built bool) *index {
	return p.folder.indexes.Get(indexKey{p.name, p.build, tests, built}, func() *index {
		x := &index{named: map[string]*Decl{}, methods: map[string]map[string]*Decl{}}
		for _, f := range p.folder.Files {
			if f.IsTest() == tests && p.build.includes(f) == built && f.Header().Package == p.name {
				x.add(f)
			}
		}
		return x
	})
}

func (x *index) add(f *File) {
	if f.Broken() {
		x.broken = append(x.broken, f)
	}
	for _, d := range f.Decls() {
		if d.Receiver != "" {
			x.addMethod(d)
			continue
		}
		for _, name := range d.Names {
			if x.named[name] == nil {
				x.named[name] = d
			}
		}
	}
}

func (x *index) addMethod(d *Decl) {
	if x.methods[d.Receiver] == nil {
		x.methods[d.Receiver] = map[string]*Decl{}
	}
	if methods := x.methods[d.Receiver]; methods[d.Names[0]] == nil {
		methods[d.Names[0]] = d
	}
}

// named returns the declaration of a name in the build, or nil.
func (p pkg) named(name string) *Decl { return p.namedIn(name, true) }

// namedAnywhere falls back on the files of other builds, since the code may
// need more tags than its own file shows.
func (p pkg) namedAnywhere(name string) *Decl {
	if d := p.named(name); d != nil {
		return d
	}
	return p.namedIn(name, false)
}

func (p pkg) namedIn(name string, built bool) *Decl {
	d := p.index(false, built).named[name]
	if d == nil && p.tests {
		return p.index(true, built).named[name]
	}
	return d
}

// methods returns the methods of a type that have one of the names, sorted.
func (p pkg) methods(d *Decl, names map[string]bool) []*Decl {
	built := p.build.includes(d.File)
	found := among(p.index(false, built).methods[d.Names[0]], names)
	if p.tests {
		return append(found, among(p.index(true, built).methods[d.Names[0]], names)...)
	}
	return found
}

// among goes through the smaller of the two maps.
func among(methods map[string]*Decl, names map[string]bool) (found []*Decl) {
	candidates := maps.Keys(names)
	if len(methods) < len(names) {
		candidates = maps.Keys(methods)
	}
	for name := range candidates {
		if names[name] && methods[name] != nil {
			found = append(found, methods[name])
		}
	}
	slices.SortFunc(found, func(a, b *Decl) int { return cmp.Compare(a.Names[0], b.Names[0]) })
	return found
}

// mayHide returns a broken file in which a declaration of name may have been missed.
func (p pkg) mayHide(name string) *File {
	for _, f := range p.index(false, true).broken {
		if text, _ := f.Text(); outline.Has(text, name) {
			return f
		}
	}
	return nil
}
