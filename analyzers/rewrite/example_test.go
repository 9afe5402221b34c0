package rewrite_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/rewrite"
)

func ExamplePlan() {
	const src = `package retry

import "time"

type Clock interface {
	After(time.Duration) <-chan time.Time
}

func pause(clk Clock) <-chan time.Time { return time.After(time.Second) }

func linger() <-chan time.Time { return time.After(time.Minute) }
`
	dir, err := os.MkdirTemp("", "retry")
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(dir)

	path := filepath.Join(dir, "retry.go")
	pkg, err := check(path, src)
	if err != nil {
		fmt.Println(err)
		return
	}
	pause := rewrite.Site{Path: path, Offset: strings.Index(src, "time.After")}
	linger := rewrite.Site{Path: path, Offset: strings.LastIndex(src, "time.After")}
	result, err := rewrite.Plan(pkg, rewrite.Request{Sites: []rewrite.Site{pause, linger}})
	if err != nil {
		fmt.Println(err)
		return
	}
	for line := range strings.Lines(string(result.Changes[0].New)) {
		if !strings.Contains(src, line) {
			fmt.Print(line)
		}
	}
	fmt.Println("linger:", result.Left[linger])
	// Output:
	// func pause(clk Clock) <-chan time.Time { return clk.After(time.Second) }
	// linger: in a function with no receiver: pass a Clock
}

// check type-checks a package of one file.
func check(path, src string) (rewrite.Package, error) {
	pkg := rewrite.Package{
		Dir:      filepath.Dir(path),
		Fset:     token.NewFileSet(),
		ReadFile: func(string) ([]byte, error) { return []byte(src), nil },
		Info: &types.Info{
			Types:      map[ast.Expr]types.TypeAndValue{},
			Defs:       map[*ast.Ident]types.Object{},
			Uses:       map[*ast.Ident]types.Object{},
			Implicits:  map[ast.Node]types.Object{},
			Selections: map[*ast.SelectorExpr]*types.Selection{},
			Scopes:     map[ast.Node]*types.Scope{},
		},
	}
	file, err := parser.ParseFile(pkg.Fset, path, src, parser.ParseComments)
	if err != nil {
		return pkg, err
	}
	pkg.Files = []*ast.File{file}
	config := types.Config{Importer: importer.Default()}
	pkg.Types, err = config.Check(file.Name.Name, pkg.Fset, pkg.Files, pkg.Info)
	return pkg, err
}
