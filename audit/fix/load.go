package fix

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/bridgectl/bridgectl/analyzers/rewrite"
	"github.com/bridgectl/bridgectl/audit/internal/gotool"
)

// isWorthLoading reports whether one of a folder's findings stands where a Clock or a
// context could be in scope. If none does, it notes why.
func (p *planner) isWorthLoading(f *folder) bool {
	files := map[string]*ast.File{}
	for _, site := range f.request.Sites {
		if files[site.Path] == nil {
			// Each file has a set of its own, so that a position is its offset plus one.
			files[site.Path], _ = parser.ParseFile(token.NewFileSet(), site.Path, nil, parser.SkipObjectResolution)
		}
		if files[site.Path] == nil || mayHaveFix(files[site.Path], token.Pos(site.Offset+1)) {
			return true
		}
	}
	p.leave(f, rewrite.NoReceiver)
	return false
}

// mayHaveFix reports whether a position is in a method, in a function with a parameter
// whose type has a name that is not Go's own, or in an assignment to a field.
func mayHaveFix(file *ast.File, pos token.Pos) (may bool) {
	isNamed := func(param *ast.Field) bool {
		id, ok := param.Type.(*ast.Ident)
		return !ok || types.Universe.Lookup(id.Name) == nil
	}
	ast.Inspect(file, func(n ast.Node) bool {
		if n == nil || pos < n.Pos() || pos >= n.End() {
			return false
		}
		switch n := n.(type) {
		case *ast.FuncDecl:
			may = may || n.Recv != nil || slices.ContainsFunc(n.Type.Params.List, isNamed)
		case *ast.FuncLit:
			may = may || slices.ContainsFunc(n.Type.Params.List, isNamed)
		case *ast.AssignStmt:
			_, toField := n.Lhs[0].(*ast.SelectorExpr)
			may = may || toField
		}
		return true
	})
	return may
}

// largeTests is the size in bytes from which a folder's tests cost more than a second load.
const largeTests = 2 << 20

// lasting are the reasons that a package's tests have no bearing on.
var lasting = []rewrite.Reason{
	rewrite.NoClock, rewrite.NoReceiver, rewrite.NoMethod, rewrite.NotACall, rewrite.ReceiverMayBeNil, rewrite.OtherBuild,
	rewrite.NoContext, rewrite.NoPlainReturn, rewrite.AfterTheEnd, rewrite.SkipsWork, rewrite.NotAStatement, rewrite.WaitsElsewhere,
}

// isWorthLoadingTests reports whether a folder may have a fix, which must then suit its
// tests. Where those are large and a fix is unlikely, since the module has no Clock of
// its own, it first plans without them. If that shows that there is none, it notes why.
func (p *planner) isWorthLoadingTests(module string, f *folder) bool {
	if f.clock.Path != "" || sizeOfTests(f.dir) < largeTests {
		return true
	}
	p.progress("loading the types of " + f.dir)
	loaded, err := load(module, []*folder{f}, false)
	if err != nil || loaded[f.dir] == nil {
		return true
	}
	result, err := f.plan(loaded[f.dir])
	mayHaveFix := func(site rewrite.Site) bool {
		return strings.HasSuffix(site.Path, "_test.go") || !slices.Contains(lasting, result.Left[site])
	}
	if err != nil || result.Changes != nil || slices.ContainsFunc(f.request.Sites, mayHaveFix) {
		return true
	}
	maps.Copy(p.why, result.Left)
	return false
}

func sizeOfTests(dir string) (size int64) {
	entries, _ := os.ReadDir(dir) // loading will report what is wrong
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasSuffix(e.Name(), "_test.go") {
			size += info.Size()
		}
	}
	return size
}

// load returns the packages in some folders of a module, with their own tests if those are
// asked for and load.
func load(module string, folders []*folder, tests bool) (map[string]*packages.Package, error) {
	var dirs []string
	for _, f := range folders {
		dirs = append(dirs, f.dir)
	}
	pkgs, err := gotool.Load(context.Background(), module, dirs, tests)
	byDir := map[string]*packages.Package{}
	for _, pkg := range pkgs {
		withTests := pkg.ForTest == pkg.PkgPath && len(pkg.Errors) == 0
		isPlain := pkg.ForTest == "" && len(pkg.GoFiles) > 0 && filepath.Dir(pkg.GoFiles[0]) == pkg.Dir
		if withTests || isPlain && byDir[pkg.Dir] == nil {
			byDir[pkg.Dir] = pkg
		}
	}
	return byDir, err
}
