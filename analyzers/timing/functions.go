package timing

import (
	"go/ast"
	"maps"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
)

// functions names some of the standard library's functions, by package.
type functions map[string][]string

// referenceNodes are the kinds of node that can name a function.
var referenceNodes = []ast.Node{(*ast.SelectorExpr)(nil), (*ast.Ident)(nil)}

func (fs functions) names() []string { return slices.Concat(slices.Collect(maps.Values(fs))...) }

// calls returns the functions as users spell them, sorted.
func (fs functions) calls() (calls []string) {
	for pkg, names := range fs {
		for _, name := range names {
			calls = append(calls, pkg+"."+name)
		}
	}
	slices.Sort(calls)
	return calls
}

// search is a [Rule.search] for the functions.
func (fs functions) search(_ *scope, f *typed.File) (offsets []int) {
	for pkg, names := range fs {
		if f.Imports(pkg) {
			offsets = append(offsets, f.Mentions(names...)...)
		}
	}
	return offsets
}

// referredTo returns the usual spelling of the function that a node names.
func (fs functions) referredTo(u *unit, at inspector.Cursor) (call string, ok bool) {
	if !isReference(at) {
		return "", false
	}
	return fs.named(u, at.Node().(ast.Expr))
}

// calledBy returns the usual spelling of the function that e calls.
func (fs functions) calledBy(u *unit, e ast.Expr) (call string, ok bool) {
	if e, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		return fs.named(u, e.Fun)
	}
	return "", false
}

func (fs functions) named(u *unit, e ast.Expr) (call string, ok bool) {
	name := headName(e)
	for pkg, names := range fs {
		if !slices.Contains(names, name) {
			continue
		}
		if path, _ := u.Imported(e); path == pkg {
			return pkg + "." + name, true
		}
	}
	return "", false
}
