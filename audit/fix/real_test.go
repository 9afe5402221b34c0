package fix_test

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Packages of the standard library are copied, and each function that returns
// an error gets a twin with a context, a Clock and a sleep before its body.
func TestCopiesOfRealPackages(t *testing.T) {
	dir, planted := t.TempDir(), 0
	write(t, filepath.Join(dir, "go.mod"), "module copies\n\ngo 1.26\n")
	for _, path := range []string{"encoding/csv", "encoding/xml", "encoding/base32", "compress/flate", "regexp/syntax", "text/template/parse", "encoding/pem", "debug/dwarf"} {
		pkg, err := build.Import(path, "", 0)
		if err != nil {
			t.Fatal(err)
		}
		write(t, filepath.Join(dir, path, "clock.go"), "package "+pkg.Name+"\nimport \"time\"\ntype twinClock interface{ After(time.Duration) <-chan time.Time }\n")
		for _, name := range pkg.GoFiles {
			src, twins := withTwins(t, filepath.Join(pkg.Dir, name))
			write(t, filepath.Join(dir, path, name), src)
			planted += twins
		}
	}
	// Some twins are rightly left alone, for a Close or a Reset after the sleep.
	if fixes := fixAndBuild(t, dir); planted < 50 || fixes < planted/2 {
		t.Errorf("fixed %d of %d sleeps", fixes, planted)
	} else {
		t.Logf("fixed %d of %d sleeps", fixes, planted)
	}
}

func withTwins(t *testing.T, path string) (src string, twins int) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, data, 0)
	if err != nil {
		t.Fatal(err)
	}
	src = string(data)
	text := func(from, to token.Pos) string {
		return string(data[fset.Position(from).Offset:fset.Position(to).Offset])
	}
	for _, d := range file.Decls {
		fn, ok := d.(*ast.FuncDecl)
		if !ok || fn.Body == nil || !strings.HasSuffix(strings.TrimRight(text(fn.Type.Params.End(), fn.Body.Pos()), ") "), "error") {
			continue
		}
		twins++
		src += fmt.Sprintf("\n%sTwin%sctx twincontext.Context, clk twinClock, %s\n\ttwintime.Sleep(1)\n%s\n",
			text(fn.Pos(), fn.Name.End()), text(fn.Name.End(), fn.Type.Params.Opening+1),
			text(fn.Type.Params.Opening+1, fn.Body.Lbrace+1), text(fn.Body.Lbrace+1, fn.End()))
	}
	if twins > 0 {
		clause := fset.Position(file.Name.End()).Offset
		src = src[:clause] + "\n\nimport twincontext \"context\"\nimport twintime \"time\"\n" + src[clause:]
	}
	return src, twins
}
