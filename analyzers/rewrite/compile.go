package rewrite

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/types"
	"io/fs"
	"maps"
	"slices"
	"strings"

	ourclock "github.com/bridgectl/bridgectl/clock"
)

// compile returns the changes that some fixes make, if the package type-checks with them.
func (p *planner) compile(fixes []*fix) ([]Change, error) {
	changes := p.apply(fixes)
	files, problems, err := p.typeCheck(changes)
	if err != nil {
		return nil, err
	}
	for _, problem := range slices.Backward(problems) {
		i := slices.IndexFunc(files, func(f *ast.File) bool { return importAt(f, problem) != nil })
		if i < 0 {
			return nil, errors.New(problem.Msg)
		}
		unused := importAt(files[i], problem)
		lines := p.Fset.File(unused.Pos())
		changes[i].New = apply(changes[i].New, []edit{removal(changes[i].New, lines.Offset(unused.Pos()), lines.Offset(unused.End()))})
	}
	for i, c := range changes {
		changes[i].New = formatLike(c.Old, c.New)
	}
	return changes, nil
}

func (p *planner) apply(fixes []*fix) (changes []Change) {
	edits, imports, fixed := map[string][]edit{}, map[string][]newImport{}, map[string][]Site{}
	for _, f := range fixes {
		for _, e := range f.edits {
			edits[e.file.path] = append(edits[e.file.path], e.edit)
		}
		for _, i := range f.imports {
			if !slices.Contains(imports[i.file.path], i) {
				imports[i.file.path] = append(imports[i.file.path], i)
				edits[i.file.path] = append(edits[i.file.path], i.edits()...)
			}
		}
		for _, site := range f.sites {
			fixed[site.Path] = append(fixed[site.Path], site)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		old := p.byPath[path].src
		changes = append(changes, Change{Path: path, Old: old, New: apply(old, edits[path]), Fixed: fixed[path]})
	}
	return changes
}

// formatLike formats a file's new text if the old one was formatted, with the same
// line ends and byte order mark.
func formatLike(old, text []byte) []byte {
	const mark = "\ufeff"
	if rest, ok := bytes.CutPrefix(old, []byte(mark)); ok {
		return append([]byte(mark), formatLike(rest, bytes.TrimPrefix(text, []byte(mark)))...)
	}
	gofmt := func(src []byte) []byte {
		formatted, err := format.Source(src)
		if err != nil {
			return src
		}
		if bytes.Contains(old, []byte("\r\n")) {
			return bytes.ReplaceAll(formatted, []byte("\n"), []byte("\r\n"))
		}
		return formatted
	}
	if bytes.Equal(gofmt(old), old) {
		return gofmt(text)
	}
	return text
}

// typeCheck checks the package as changed, and returns the changes' syntax.
func (p *planner) typeCheck(changes []Change) (changed []*ast.File, problems []types.Error, err error) {
	files := slices.Clone(p.Files)
	for _, c := range changes {
		syntax, err := parser.ParseFile(p.Fset, c.Path, c.New, parser.SkipObjectResolution|parser.ParseComments)
		if err != nil {
			return nil, nil, err
		}
		files[slices.Index(files, p.byPath[c.Path].syntax)] = syntax
		changed = append(changed, syntax)
	}
	known := p.known()
	if p.own != nil {
		known[p.own.Path()] = p.own
	}
	config := types.Config{Importer: known, GoVersion: p.Types.GoVersion(), Error: func(err error) {
		if problem, ok := errors.AsType[types.Error](err); ok {
			problems = append(problems, problem)
		}
	}}
	if _, err := config.Check(p.Types.Path(), p.Fset, files, nil); err != nil && problems == nil {
		return nil, nil, err
	}
	slices.SortFunc(problems, func(a, b types.Error) int { return int(a.Pos - b.Pos) })
	return changed, problems, nil
}

// imported holds packages by the path under which they are imported.
type imported map[string]*types.Package

func (i imported) Import(path string) (*types.Package, error) {
	if i[path] == nil {
		return nil, fmt.Errorf("%s is not loaded", path)
	}
	return i[path], nil
}

// known returns all that the package imports, directly or not.
func (s *source) known() imported {
	known := imported{}
	for queue := slices.Clone(s.Types.Imports()); len(queue) > 0; queue = queue[1:] {
		if known[queue[0].Path()] == nil {
			known[queue[0].Path()] = queue[0]
			queue = append(queue, queue[0].Imports()...)
		}
	}
	for _, spec := range each[*ast.ImportSpec](s.root) {
		if name := s.Info.PkgNameOf(spec); name != nil { // the path may be a vendored one's
			known[strings.Trim(spec.Path.Value, "\"`")] = name.Imported()
		}
	}
	return known
}

// importClock returns the module's own Clock package. Until this package imports it,
// the source that it was copied from gives its types.
func (s *source) importClock() (*types.Package, error) {
	known := s.known()
	if own := known[s.Clock.Path]; own != nil && own.Scope().Lookup(zeroClock) != nil && slices.Contains(s.Types.Imports(), own) {
		return own, nil
	}
	names, err := fs.Glob(ourclock.Source, "*.go")
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, name := range names {
		src, _ := ourclock.Source.ReadFile(name) // it has just been listed
		syntax, err := parser.ParseFile(s.Fset, name, src, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		syntax.Name.Name = s.Clock.Name
		files = append(files, syntax)
	}
	// Where package context is not known, nothing here can need the methods that name it.
	config := types.Config{Importer: known, IgnoreFuncBodies: true, Error: func(error) {}}
	own, _ := config.Check(s.Clock.Path, s.Fset, files, nil)
	return own, nil
}
