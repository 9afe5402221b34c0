// Package catalog describes the libraries that the audit knows without reading
// their source. The built-in ones are the YAML files beside this one, and a
// team adds its own in the same form.
package catalog

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// A Library is what the audit knows of one package. Its lists name functions,
// types and variables as "Name", and methods as "Type.Name".
type Library struct {
	// Import holds the package's import path in each version that fits.
	Import []string `yaml:"import"`
	// Package is the package's name, if its import path does not show it.
	Package string `yaml:"package"`
	// Waits names what blocks on a timer until an argument stops it.
	Waits []string `yaml:"waits"`
	// Endless names what gives a context or a stop channel that never ends.
	Endless []string `yaml:"endless"`
	// Real names what gives a clock that runs on real time.
	Real []string `yaml:"real"`
	// Bubbles names what runs its function argument on fake time.
	Bubbles []string `yaml:"bubbles"`
	// Declare is Go source without a package clause and without function
	// bodies. It may use packages time and context without importing them.
	Declare string `yaml:"declare"`
}

// A Catalog holds libraries by import path. It is never changed.
type Catalog map[string]*Library

//go:embed *.yaml
var files embed.FS

// Builtin returns the libraries that every audit knows.
var Builtin = sync.OnceValue(readBuiltin)

func readBuiltin() Catalog {
	var all []*Library
	names, _ := fs.Glob(files, "*.yaml") // the pattern is valid
	for _, name := range names {
		var libraries []*Library
		data, err := files.ReadFile(name)
		if err == nil {
			err = yaml.Unmarshal(data, &libraries)
		}
		if err != nil {
			panic(fmt.Sprintf("built-in catalogue %s: %v", name, err))
		}
		all = append(all, libraries...)
	}
	return Catalog{}.With(all)
}

// With returns a catalogue that also holds the libraries. They replace those
// that have the same import path.
func (c Catalog) With(libraries []*Library) Catalog {
	c = maps.Clone(c)
	for _, library := range libraries {
		for _, path := range library.Import {
			c[path] = library
		}
	}
	return c
}

// Source returns the library's declarations as a Go file, each on the line
// that it has in Declare. Packages context and time are imported only if they
// are used, so that neither imports itself.
func (l *Library) Source() []byte {
	source := fmt.Appendf(nil, "package %s; ", l.Name())
	for _, path := range []string{"context", "time"} {
		if strings.Contains(l.Declare, path+".") {
			source = fmt.Appendf(source, "import %q; ", path)
		}
	}
	return append(source, l.Declare...)
}

// Name returns the name of the library's package.
func (l *Library) Name() string {
	if l.Package != "" {
		return l.Package
	}
	return AssumedName(l.Import[0])
}
