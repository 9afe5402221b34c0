//go:build integration

package integration

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// cataloguedModules are the versions that the audit's catalogue is true to.
var cataloguedModules = []string{
	"github.com/avast/retry-go@v3.0.0+incompatible",
	"github.com/avast/retry-go/v3@v3.1.1",
	"github.com/avast/retry-go/v4@v4.7.0",
	"github.com/avast/retry-go/v5@v5.1.1",
	"github.com/benbjohnson/clock@v1.3.5",
	"github.com/cenkalti/backoff@v2.2.1+incompatible",
	"github.com/cenkalti/backoff/v3@v3.2.2",
	"github.com/cenkalti/backoff/v4@v4.3.0",
	"github.com/cenkalti/backoff/v5@v5.0.3",
	"github.com/coder/quartz@v0.3.1",
	"github.com/jonboulle/clockwork@v0.5.0",
	"golang.org/x/net@v0.65.0",
	"golang.org/x/sync@v0.25.0",
	"golang.org/x/time@v0.16.0",
	"k8s.io/apimachinery@v0.37.2",
	"k8s.io/utils@v0.0.0-20261203222508-229abab9d2c4",
}

// A catalogEntry is read from the catalogue's files, as its package is internal.
type catalogEntry struct {
	Import  []string `yaml:"import"`
	Declare string   `yaml:"declare"`
}

// Whatever an entry declares is in at least one of its versions, and is the
// same in each version that has it.
func TestCatalogMatchesTheLibraries(t *testing.T) {
	modules := downloadModules(t, cataloguedModules)
	modules["github.com/bridgectl/bridgectl"] = ".."
	for _, entry := range readCatalog(t) {
		t.Run(entry.Import[0], func(t *testing.T) {
			declared := declarations{}
			declared.addFile(t, "declare", []byte("package p; "+entry.Declare))
			if len(declared) == 0 {
				t.Fatal("the entry declares nothing")
			}
			found := map[string]bool{}
			for _, importPath := range entry.Import {
				actual := packageDeclarations(t, packageDir(modules, importPath))
				for name, shape := range declared {
					if actual[name] == "" {
						continue
					}
					found[name] = true
					if actual[name] != shape {
						t.Errorf("%s.%s\ncatalogue: %s\n   source: %s", importPath, name, shape, actual[name])
					}
				}
			}
			for name := range declared {
				if !found[name] {
					t.Errorf("the source has no %s", name)
				}
			}
		})
	}
}

func readCatalog(t *testing.T) []catalogEntry {
	t.Helper()
	names, err := filepath.Glob("../analyzers/internal/catalog/*.yaml")
	if err != nil || len(names) == 0 {
		t.Fatalf("no catalogue: %v", err)
	}
	var all []catalogEntry
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		var entries []catalogEntry
		if err := yaml.Unmarshal(data, &entries); err != nil {
			t.Fatal(err)
		}
		all = append(all, entries...)
	}
	return all
}

// downloadModules returns the folder of each module by its path. It works
// outside this module, so go.mod and go.sum stay as they are.
func downloadModules(t *testing.T, modules []string) map[string]string {
	t.Helper()
	args := slices.Concat([]string{"mod", "download", "-json"}, modules)
	cmd := exec.CommandContext(t.Context(), need(t, "go"), args...)
	cmd.Dir = t.TempDir()
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	dirs := map[string]string{}
	decoder := json.NewDecoder(bytes.NewReader(out))
	for decoder.More() {
		var module struct{ Path, Dir string }
		if err := decoder.Decode(&module); err != nil {
			t.Fatal(err)
		}
		dirs[module.Path] = module.Dir
	}
	return dirs
}

// packageDir finds a package in the module with the longest path that fits,
// or else in the standard library.
func packageDir(modules map[string]string, importPath string) string {
	for prefix := importPath; prefix != "."; prefix = path.Dir(prefix) {
		if dir, ok := modules[prefix]; ok {
			return filepath.Join(dir, strings.TrimPrefix(importPath, prefix))
		}
	}
	return filepath.Join(build.Default.GOROOT, "src", importPath)
}

func packageDeclarations(t *testing.T, dir string) declarations {
	t.Helper()
	pkg, err := build.ImportDir(dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	all := declarations{}
	for _, name := range pkg.GoFiles {
		source, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		all.addFile(t, name, source)
	}
	return all
}

// declarations holds the shape of each "Name" and "Type.Member" in a package.
type declarations map[string]string

func (d declarations) addFile(t *testing.T, name string, source []byte) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			d.addFunc(node)
		case *ast.TypeSpec:
			d.addType(node)
		case *ast.ValueSpec:
			d.addValue(node)
		default:
			return true
		}
		return false
	})
}

func (d declarations) addFunc(fn *ast.FuncDecl) {
	shape := typeParameters(fn.Type.TypeParams) + shapeOf(fn.Type)
	if fn.Recv == nil {
		d[fn.Name.Name] = shape
		return
	}
	receiver := shapeOf(fn.Recv.List[0].Type)
	d[strings.TrimPrefix(receiver, "*")+"."+fn.Name.Name] = "(" + receiver + ") " + shape
}

func (d declarations) addType(spec *ast.TypeSpec) {
	name := spec.Name.Name
	shape := "type " + typeParameters(spec.TypeParams)
	if spec.Assign.IsValid() {
		shape += "= "
	}
	switch typ := spec.Type.(type) {
	case *ast.StructType:
		d[name] = shape + "struct"
		d.addMembers(name, typ.Fields)
	case *ast.InterfaceType:
		d[name] = shape + "interface"
		d.addMembers(name, typ.Methods)
	default:
		d[name] = shape + shapeOf(typ)
	}
}

func (d declarations) addMembers(typeName string, members *ast.FieldList) {
	for _, member := range members.List {
		shape := shapeOf(member.Type)
		if len(member.Names) == 0 {
			d[typeName+"."+shape] = "embedded"
		}
		for _, name := range member.Names {
			if name.Name != "_" {
				d[typeName+"."+name.Name] = shape
			}
		}
	}
}

// addValue takes the type of a variable or constant, or failing that its value.
func (d declarations) addValue(spec *ast.ValueSpec) {
	for i, name := range spec.Names {
		if spec.Type != nil {
			d[name.Name] = shapeOf(spec.Type)
		} else if i < len(spec.Values) {
			d[name.Name] = "= " + types.ExprString(spec.Values[i])
		}
	}
}

func typeParameters(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var parameters []string
	for _, field := range list.List {
		for _, name := range field.Names {
			parameters = append(parameters, name.Name+" "+shapeOf(field.Type))
		}
	}
	return "[" + strings.Join(parameters, ", ") + "] "
}

// shapeOf spells a type without the names of its parameters and results.
func shapeOf(typ ast.Expr) string {
	for node := range ast.Preorder(typ) {
		if fn, ok := node.(*ast.FuncType); ok {
			dropNames(fn.Params)
			dropNames(fn.Results)
		}
	}
	return strings.ReplaceAll(types.ExprString(typ), "interface{}", "any")
}

func dropNames(list *ast.FieldList) {
	if list == nil {
		return
	}
	var unnamed []*ast.Field
	for _, field := range list.List {
		for range max(1, len(field.Names)) {
			unnamed = append(unnamed, &ast.Field{Type: field.Type})
		}
	}
	list.List = unnamed
}
