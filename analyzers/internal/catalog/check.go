package catalog

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// Check reports the first mistake in a library that a team has written.
func (l *Library) Check() error {
	if l == nil || len(l.Import) == 0 {
		return errors.New("a library needs at least one path under import")
	}
	if slices.Contains(l.Import, "") {
		return errors.New("a library has an empty path under import")
	}
	if err := l.checkContents(); err != nil {
		return fmt.Errorf("library %s: %w", l.Import[0], err)
	}
	return nil
}

func (l *Library) checkContents() error {
	if !token.IsIdentifier(l.Name()) {
		return fmt.Errorf("%q cannot be the name of a package: give the name under package", l.Name())
	}
	file, err := l.parse()
	if err != nil {
		return err
	}
	methods := declaredMethods(file)
	lists := []struct {
		key   string
		names []string
	}{
		{"waits", l.Waits},
		{"endless", l.Endless},
		{"real", l.Real},
		{"bubbles", l.Bubbles},
	}
	for _, list := range lists {
		for _, name := range list.names {
			if err := checkName(name, methods); err != nil {
				return fmt.Errorf("%s: %w", list.key, err)
			}
		}
	}
	return nil
}

// parse parses the declarations. Source keeps them on their own line numbers.
func (l *Library) parse() (*ast.File, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", l.Source(), parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return nil, fmt.Errorf("line %d of declare: %s", list[0].Pos.Line, list[0].Msg)
	}
	return file, err
}

// checkName checks one name in a list. A function is recognised by its name
// alone, but a method only through the declared type of its receiver.
func checkName(name string, methods map[string]bool) error {
	if token.IsIdentifier(name) || methods[name] {
		return nil
	}
	typeName, method, _ := strings.Cut(name, ".")
	if !token.IsIdentifier(typeName) || !token.IsIdentifier(method) {
		return fmt.Errorf("%q is neither Name nor Type.Name", name)
	}
	return fmt.Errorf("declare has no type %s with a method %s: declare both, or write %s alone for a function", typeName, method, method)
}

// declaredMethods returns each "Type.Name" whose type and method are in file.
func declaredMethods(file *ast.File) map[string]bool {
	types := map[string]bool{}
	methods := map[string]bool{}
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.TypeSpec)
		if !ok {
			continue
		}
		types[spec.Name.Name] = true
		if iface, ok := spec.Type.(*ast.InterfaceType); ok {
			for _, field := range iface.Methods.List {
				for _, name := range field.Names {
					methods[spec.Name.Name+"."+name.Name] = true
				}
			}
		}
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && types[receiverType(fn)] {
			methods[receiverType(fn)+"."+fn.Name.Name] = true
		}
	}
	return methods
}

// receiverType returns T for a method of T, *T or T[P], and "" for a function.
func receiverType(fn *ast.FuncDecl) string {
	if fn.Recv.NumFields() == 0 {
		return ""
	}
	for node := range ast.Preorder(fn.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
