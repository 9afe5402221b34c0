package bridgectl_test

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/bridgectl/bridgectl/"

// floors lists our packages from the top down. A package may import only those
// on lower floors. "x/..." is a floor whose packages may also import each other,
// and "x/*" one whose packages may not. The pattern that fits most closely counts.
var floors = []string{
	"examples/...",
	"cmd/*",
	"cmd/internal/cli",
	"cmd/internal/testcmd",
	"cmd/internal/*",
	"cmd/internal/app",

	"bridgetest",
	"bridgetest/explore",
	"bridgetest/plan",
	"bridgetest/scenario",
	"bridgetest/flags",
	"bridgetest/trial",
	"bridgetest/*",
	"bridgetest/ends",

	"audit/*",
	"audit/internal/*",
	"audit",
	"analyzers/golangci",
	"analyzers/timing",
	"analyzers/rewrite",
	"analyzers/internal/typed",
	"analyzers/policy",
	"analyzers/allowlist",
	"analyzers/internal/*",

	"runtime/routefile",
	"runtime/monitor",
	"runtime/steps",
	"runtime",
	"runtime/internal/cluster",
	"runtime/internal/outbox",
	"runtime/internal/flow",
	"runtime/internal/lease",
	"runtime/store/*",
	"runtime/store/internal/...",
	"runtime/store",

	"testcontent/report",
	"testcontent",
	"testcontent/dump",
	"testcontent/internal/unwrap",
	"testcontent/internal/*",
	"internal/expr",

	"transport/open",
	"transport/*",
	"transport/internal/...",
	"transport",

	"internal/...",
	"clock/clocktest",
	"clock",
}

// floorOf returns the floor whose pattern fits a package most closely, or -1.
func floorOf(pkg string) int {
	patterns := []string{pkg, filepath.Dir(pkg) + "/*"}
	for dir := pkg; dir != "."; dir = filepath.Dir(dir) {
		patterns = append(patterns, dir+"/...")
	}
	for _, pattern := range patterns {
		if i := slices.Index(floors, filepath.ToSlash(pattern)); i >= 0 {
			return i
		}
	}
	return -1
}

func mayImport(pkg, imported string) bool {
	from, to := floorOf(pkg), floorOf(imported)
	return from < to || from == to && strings.HasSuffix(floors[from], "/...")
}

// listPackages returns a list, such as Imports, of each package that args select.
func listPackages(t *testing.T, field string, args ...string) map[string][]string {
	t.Helper()
	// The test cache cannot see what go list reads, so read the folders here too.
	err := filepath.WalkDir(".", func(_ string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && strings.HasPrefix(d.Name(), ".") && d.Name() != "." {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	args = append([]string{"list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .` + field + ` " "}}{{end}}`}, args...)
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(strings.TrimPrefix(line, module))
		packages[paths[0]] = paths[1:]
	}
	return packages
}

func TestImportsPointDown(t *testing.T) {
	used := make([]bool, len(floors))
	for pkg, imports := range listPackages(t, "Imports", "./...") {
		if floorOf(pkg) < 0 {
			t.Errorf("%s is on no floor", pkg)
			continue
		}
		used[floorOf(pkg)] = true
		for _, path := range imports {
			if imported, ours := strings.CutPrefix(path, module); ours && !mayImport(pkg, imported) {
				t.Errorf("%s may not import %s", pkg, imported)
			}
		}
	}
	for i, pattern := range floors {
		if !used[i] {
			t.Errorf("no package is on the floor %s", pattern)
		}
	}
}

func TestWhatIsNotLinked(t *testing.T) {
	for _, c := range []struct{ tags, pkg, unwanted string }{
		{"", "cmd/timingaudit", module + "transport"},
		{"nosqlite", "runtime", "modernc.org/sqlite"},
	} {
		if slices.Contains(listPackages(t, "Deps", "-tags", c.tags, "./"+c.pkg)[c.pkg], c.unwanted) {
			t.Errorf("%s links %s", c.pkg, c.unwanted)
		}
	}
}
