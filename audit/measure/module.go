package measure

import (
	"cmp"
	"context"
	"errors"
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/internal/gotool"
)

// A module is one whose tests are run.
type module struct {
	dir    string
	sleeps map[string]map[int]audit.Finding // by the path of their file, and then by number
}

// A listed package is what go list says of one.
type listed struct {
	ImportPath, Dir                              string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	Deps, TestImports, XTestImports              []string
	Module                                       struct{ Path, GoVersion string }
}

// probeNeeds is the version of the language in which the probe, and the calls of it, are written.
const probeNeeds = "go1.18"

// test runs the tests that can reach the module's sleeps, and has them write to a log.
func (m *module) test(ctx context.Context, scratch, log string) error {
	const fields = "ImportPath,Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Deps,TestImports,XTestImports,Module"
	pkgs, err := gotool.List[listed](ctx, m.dir, "-e", "-json="+fields, "./...")
	if err != nil {
		return err
	}
	pkgs = slices.DeleteFunc(pkgs, func(p listed) bool { return p.Module.Path == "" }) // one that could not be loaded
	tested, paths := m.reaching(pkgs)
	if len(tested) == 0 {
		return nil
	}
	about := pkgs[0].Module
	files := map[string][]byte{filepath.Join(m.dir, probe, "probe.go"): probeSource}
	for _, path := range paths {
		src, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if text := instrument(path, src, m.sleeps[path], about.Path+"/"+probe); text != nil {
			files[path] = text
		}
	}
	overlay, err := gotool.Overlay(scratch, files)
	if err != nil {
		return err
	}
	args := []string{"test", "-count=1", "-vet=off", overlay}
	if version.Compare("go"+about.GoVersion, probeNeeds) < 0 {
		args = append(args, "-gcflags="+about.Path+"/...=-lang="+probeNeeds)
	}
	cmd := gotool.Command(ctx, m.dir, "go", append(args, tested...)...)
	// The log's path is not in the source, so that the build cache serves the next run.
	// GOTMPDIR keeps what an interrupted go command leaves behind within scratch.
	cmd.Env = append(cmd.Environ(), "BRIDGECTL_MEASURE_LOG="+log, "GOTMPDIR="+scratch)
	if out, err := gotool.Run(cmd); err != nil {
		return errors.New(cmp.Or(problems(out), strings.TrimSpace(out), err.Error()))
	}
	return nil
}

// reaching returns the packages whose tests can reach a sleep, and the files to instrument.
func (m *module) reaching(pkgs []listed) (tested, paths []string) {
	// A sleep outside a _test.go file is in a helper, which any package may import.
	helpers := map[string]bool{}
	for _, pkg := range pkgs {
		for _, path := range pkg.paths(pkg.GoFiles, pkg.CgoFiles) {
			if m.hasSleep(path) {
				helpers[pkg.ImportPath] = true
				paths = append(paths, path)
			}
		}
	}
	isHelper := func(importPath string) bool { return helpers[importPath] }
	for _, pkg := range pkgs {
		helpers[pkg.ImportPath] = helpers[pkg.ImportPath] || slices.ContainsFunc(pkg.Deps, isHelper)
	}
	for _, pkg := range pkgs {
		tests := pkg.paths(pkg.TestGoFiles, pkg.XTestGoFiles)
		linked := slices.Concat([]string{pkg.ImportPath}, pkg.TestImports, pkg.XTestImports)
		if slices.ContainsFunc(tests, m.hasSleep) || len(tests) > 0 && slices.ContainsFunc(linked, isHelper) {
			tested = append(tested, pkg.ImportPath)
			paths = append(paths, tests...)
		}
	}
	return tested, paths
}

func (m *module) hasSleep(path string) bool { return len(m.sleeps[path]) > 0 }

func (p listed) paths(names ...[]string) (paths []string) {
	for _, name := range slices.Concat(names...) {
		paths = append(paths, filepath.Join(p.Dir, name))
	}
	return paths
}

var problem = regexp.MustCompile(`(?m)^(--- FAIL: |FAIL\t|panic: |fatal error: |go: |\S+\.go:\d+:\d+: ).*`)

// problems returns the lines of go test's output that name a failure, a crash or a
// compiler's error, without all that the tests logged.
func problems(output string) string {
	return strings.Join(problem.FindAllString(output, -1), "\n")
}
