package typed

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"sync"

	"github.com/bridgectl/bridgectl/analyzers/internal/outline"
)

// A Decl is a package-level declaration, which is parsed only on demand.
type Decl struct {
	outline.Decl
	File *File

	src      []byte
	parseTop sync.Once
	top      *ast.File // see signature
}

// Text returns the declaration's source, less its keyword.
func (d *Decl) Text() []byte { return d.src[d.Start:d.End] }

// FileText returns the source of the whole file, as it was when it was outlined.
func (d *Decl) FileText() []byte { return d.src }

// Name returns "Name" for a declaration, and "Type.Name" for a method.
func (d *Decl) Name() string {
	if d.Receiver != "" {
		return d.Receiver + "." + d.Names[0]
	}
	return strings.Join(d.Names, ", ")
}

// preamble and a keyword make a file of a declaration's text.
const preamble = "package p;"

// parse returns a file that holds the declaration up to end, or nil.
func (d *Decl) parse(end int) *ast.File {
	text := slices.Concat([]byte(preamble+d.Keyword.String()+" "), d.src[d.Start:end])
	file, err := parser.ParseFile(d.File.Folder.tree.fset, "", text, parser.SkipObjectResolution)
	if err != nil || len(file.Decls) != 1 {
		return nil
	}
	return file
}

// offset turns a position in a file from parse into an offset in the real one.
func (d *Decl) offset(parsed *ast.File, pos token.Pos) int {
	return d.Start + int(pos-parsed.FileStart) - len(preamble) - len(d.Keyword.String()) - len(" ")
}

// signature returns the declaration without what cannot change its type: the
// bodies of functions and the elements of literals. It is shared, so nobody
// may change it. It is nil if the declaration is not Go.
func (d *Decl) signature() *ast.File {
	d.parseTop.Do(func() {
		d.top = d.parse(d.Body)
		if d.top == nil || d.Keyword != token.VAR {
			return
		}
		ast.Inspect(d.top, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.CompositeLit:
				n.Elts = nil
			case *ast.FuncLit:
				n.Body.List = nil
			}
			return true
		})
	})
	return d.top
}

// Signature returns the syntax that gives the declaration its type, or nil if
// it is not Go. The caller must not change it.
func (d *Decl) Signature() ast.Decl {
	if file := d.signature(); file != nil {
		return file.Decls[0]
	}
	return nil
}
