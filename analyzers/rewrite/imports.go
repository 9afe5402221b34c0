package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"strconv"
	"strings"
)

// edits adds the import after the file's last, apart from the standard library's.
func (i newImport) edits() []edit {
	spec := strconv.Quote(i.pkg.Path())
	if i.name != path.Base(i.pkg.Path()) {
		spec = i.name + " " + spec
	}
	f := i.file
	lineEnd := func(n ast.Node) span { return linesOf(f.src, f.lines.Offset(n.Pos()), f.lines.Offset(n.End())) }
	var group *ast.GenDecl
	for _, d := range f.syntax.Decls {
		if d, ok := d.(*ast.GenDecl); ok && d.Tok == token.IMPORT && len(d.Specs) > 0 {
			group = d
		}
	}
	if group == nil {
		line := lineEnd(f.syntax.Name)
		return []edit{{line.end, line.end, line.newline + line.newline + "import " + spec}}
	}
	last := group.Specs[len(group.Specs)-1].(*ast.ImportSpec)
	line := lineEnd(last)
	text := line.newline + "\t" + spec
	if first, _, _ := strings.Cut(last.Path.Value, "/"); !strings.Contains(first, ".") {
		text = line.newline + text
	}
	switch start := f.lines.Offset(last.Pos()); {
	case !group.Lparen.IsValid():
		return []edit{{start, start, "(" + line.newline + "\t"}, {line.end, line.end, text + line.newline + ")"}}
	case f.lineOf(group.Rparen) == f.lineOf(last.End()):
		return []edit{{line.end, line.end, line.newline + "import " + spec}}
	}
	return []edit{{line.end, line.end, text}}
}

// importAt returns what to remove if the problem is an unused import of file.
func importAt(file *ast.File, problem types.Error) ast.Node {
	if !problem.Soft || !strings.HasSuffix(problem.Msg, "not used") {
		return nil
	}
	for _, d := range file.Decls {
		group, ok := d.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			if _, ok := spec.(*ast.ImportSpec); !ok || problem.Pos < spec.Pos() || problem.Pos >= spec.End() {
				continue
			}
			if len(group.Specs) == 1 {
				return group
			}
			return spec
		}
	}
	return nil
}
