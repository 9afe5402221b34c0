// Package vet lets a program serve as the tool of go vet -vettool.
//
// It speaks the go command's protocol itself, because of that command's cache.
// The cache knows a package's files, those of its imports in this build, and the
// tool's version. It knows nothing of allowlists, of files behind a build tag,
// or of whether a package was only a dependency, so with x/tools' unitchecker
// it gives false passes.
//
// Here the tool audits the main modules when it is asked for its version, and
// answers with a digest of which files fail. It lets the go command keep only
// the packages that pass. Whatever makes a file fail thus also changes the
// version, and an edit that changes no verdict leaves the cache in use.
package vet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/timing"
)

// ErrFindings says that findings were printed.
var ErrFindings = errors.New("there are findings")

// Called reports whether a program's arguments are the go command's.
func Called(args []string) bool {
	if len(args) == 1 && (args[0] == "-V=full" || args[0] == "-flags") {
		return true
	}
	return len(args) > 0 && strings.HasSuffix(args[len(args)-1], ".cfg") &&
		!slices.ContainsFunc(args[:len(args)-1], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}

// Run answers one call by the go command, for which [Called] holds.
func Run(args []string, stdout, stderr io.Writer) error {
	last := args[len(args)-1]
	switch last {
	case "-V=full":
		_, err := fmt.Fprintln(stdout, "timingaudit version devel buildID="+cacheKey(context.Background()))
		return err
	case "-flags":
		_, err := fmt.Fprintln(stdout, `[{"Name":"json","Bool":true,"Usage":"emit JSON output"}]`)
		return err
	}
	cfg, err := readConfig(last)
	fixing := slices.Contains(args, "-fix")
	switch {
	case err != nil, fixing && cfg.VetxOnly:
		return err
	case fixing:
		return fix(cfg, slices.Contains(args, "-diff"), stdout)
	case cfg.VetxOnly:
		return passDependency(cfg)
	}
	diagnostics, unsure := check(cfg)
	if unsure == nil && len(diagnostics) == 0 && cfg.surveyed() {
		unsure = cfg.keep()
	}
	if (slices.Contains(args, "-json") || slices.Contains(args, "-json=true")) && unsure == nil {
		return printJSON(cfg, diagnostics, stdout)
	}
	for _, d := range diagnostics {
		fmt.Fprintf(stderr, "%s: %s\n", d.Posn, d.Message)
	}
	if unsure == nil && len(diagnostics) > 0 {
		return ErrFindings
	}
	return unsure
}

// config is what is needed of the go command's description of a package.
type config struct {
	ID       string
	Dir      string
	GoFiles  []string
	VetxOnly bool   // the package is only a dependency
	Stdout   string // where JSON goes, from Go 1.26 on

	// These are for the cache. A main module has no version.
	ModulePath, ModuleVersion, VetxOutput string

	// These are for fixes.
	ImportPath, Compiler, GoVersion string
	ImportMap, PackageFile          map[string]string
	FixArchive                      string
}

func readConfig(name string) (cfg config, err error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return cfg, err
	}
	if err := json.Unmarshal(data, &cfg); err != nil {
		return cfg, fmt.Errorf("%s: %w", name, err)
	}
	return cfg, nil
}

type diagnostic struct {
	Category string `json:"category"`
	Posn     string `json:"posn"`
	Message  string `json:"message"`
}

func verdictsOn(cfg config) ([]timing.File, error) {
	files := map[string][]byte{}
	for _, name := range cfg.GoFiles {
		// The go command passes cgo's output, x.cgo1.go, in place of x.go.
		files[strings.Replace(filepath.Base(name), ".cgo1.go", ".go", 1)] = nil
	}
	return timing.CheckPackage(cfg.Dir, files)
}

func check(cfg config) (diagnostics []diagnostic, err error) {
	verdicts, err := verdictsOn(cfg)
	for _, v := range verdicts {
		err = errors.Join(err, v.Err)
		for _, f := range v.Findings {
			if !f.Allowed {
				posn := fmt.Sprintf("%s:%d:%d", filepath.Join(cfg.Dir, path.Base(v.Path)), f.Line, f.Column)
				diagnostics = append(diagnostics, diagnostic{f.Rule.Name, posn, f.Diagnostic()})
			}
		}
	}
	return diagnostics, err
}

func printJSON(cfg config, diagnostics []diagnostic, stdout io.Writer) error {
	tree := map[string]map[string][]diagnostic{}
	if len(diagnostics) > 0 {
		tree[cfg.ID] = map[string][]diagnostic{timing.Analyzer.Name: diagnostics}
	}
	data, err := json.MarshalIndent(tree, "", "\t")
	if err != nil {
		return err
	}
	return cfg.print(append(data, '\n'), stdout)
}

func (cfg config) print(data []byte, stdout io.Writer) error {
	if cfg.Stdout != "" {
		return os.WriteFile(cfg.Stdout, data, 0o600)
	}
	_, err := stdout.Write(data)
	return err
}
