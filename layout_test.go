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

// layout says which of our packages each one may import. A row may name only
// rows below it, so imports point down. "x/..." is x and all that is below it.
var layout = []row{
	{"examples/audit", "clock"},
	{"cmd/bridgectl", "cmd/internal/cli"},
	{"cmd/timingaudit", "cmd/internal/auditcmd"},
	{"cmd/internal/cli", "cmd/internal/..."},
	{"cmd/internal/testcmd", "cmd/internal/... bridgetest/... testcontent/... transport/... clock"},
	{"cmd/internal/runcmd", "cmd/internal/app internal/routefile internal/yamlfile runtime/... transport/... testcontent/dump internal/wait clock"},
	{"cmd/internal/verifycmd", "cmd/internal/app bridgetest/history testcontent testcontent/dump"},
	{"cmd/internal/auditcmd", "cmd/internal/app internal/atomicfile audit/... analyzers/..."},
	{"cmd/internal/app", ""},
	{"audit/fix", "audit analyzers/timing analyzers/policy"},
	{"audit", "analyzers/timing analyzers/policy analyzers/allowlist internal/atomicfile"},
	{"audit/vet", "analyzers/timing analyzers/policy analyzers/allowlist"},
	{"analyzers/golangci", "analyzers/timing analyzers/policy"},
	{"analyzers/timing", "analyzers/internal/... analyzers/policy analyzers/allowlist"},
	{"analyzers/internal/typed", "analyzers/internal/... analyzers/policy"},
	{"analyzers/internal/outline", ""},
	{"analyzers/policy", "analyzers/allowlist analyzers/internal/catalog"},
	{"analyzers/internal/catalog", ""},
	{"analyzers/allowlist", ""},
	{"bridgetest/scenario", "bridgetest bridgetest/stage internal/yamlfile transport/driver clock"},
	{"bridgetest", "bridgetest/... testcontent/... transport internal/wait clock"},
	{"bridgetest/history", "testcontent/... internal/atomicfile"},
	{"bridgetest/traffic", "bridgetest/ends testcontent/... transport internal/wait"},
	{"bridgetest/record", "bridgetest/ends testcontent/... transport internal/wait clock"},
	{"bridgetest/stage", "internal/wait clock"},
	{"bridgetest/ends", "transport clock"},
	{"internal/routefile", "internal/yamlfile runtime/... transport/... internal/watch internal/wait clock"},
	{"internal/yamlfile", "transport/driver"},
	{"runtime/monitor", "runtime runtime/forward transport/driver"},
	{"runtime/steps", "runtime transport internal/wait clock"},
	{"runtime", "runtime/... transport internal/wait clock"},
	{"runtime/forward", "runtime/store transport transport/driver"},
	{"runtime/outbox", "runtime/lease runtime/store transport internal/wait clock"},
	{"runtime/lease", "runtime/store internal/wait clock"},
	{"runtime/store/storetest", "runtime/store transport internal/wait clock"},
	{"runtime/store/postgres", "runtime/store/... internal/wait clock"},
	{"runtime/store/sqlite", "runtime/store/... clock"},
	{"runtime/store/internal/sqlstore", "runtime/store internal/wait"},
	{"runtime/store", "transport"},
	{"transport/open", "transport/..."},
	{"transport/file", protocolImports + " testcontent/dump internal/watch internal/atomicfile"},
	{"transport/http", protocolImports},
	{"transport/mqtt", protocolImports},
	{"transport/sse", protocolImports},
	{"transport/amqp", protocolImports},
	{"transport/sqs", protocolImports + " internal/sqswire"},
	{"transport/servicebus", protocolImports},
	{"transport/memory", protocolImports},
	{"transport/transporttest", "transport internal/wait clock"},
	{"transport/driver", "transport internal/wait clock"},
	{"testcontent", "testcontent/... transport"},
	{"testcontent/dump", "testcontent/internal/... internal/sqswire transport"},
	{"internal/sqswire", "transport"},
	{"testcontent/internal/jsonvalue", ""},
	{"testcontent/internal/spool", ""},
	{"transport", ""},
	{"internal/atomicfile", ""},
	{"internal/fixture", ""},
	{"internal/check", ""},
	{"internal/testlog", "internal/wait"},
	{"internal/watch", "clock"},
	{"internal/wait", "clock"},
	{"clock/clocktest", "clock"},
	{"clock", ""},
}

const protocolImports = "transport transport/driver internal/wait clock"

type row struct{ pkg, imports string }

func (r row) allows(pkg string) bool {
	return slices.ContainsFunc(strings.Fields(r.imports), func(pattern string) bool {
		dir, below := strings.CutSuffix(pattern, "/...")
		return pkg == dir || below && strings.HasPrefix(pkg, dir+"/")
	})
}

func rank(pkg string) int { return slices.IndexFunc(layout, func(r row) bool { return r.pkg == pkg }) }

func TestImportsPointDown(t *testing.T) {
	// The test cache cannot see what go list reads, so read the folders here too.
	err := filepath.WalkDir(".", func(_ string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && d.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	cmd := exec.CommandContext(t.Context(), "go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./...")
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(strings.TrimPrefix(line, module))
		imports[paths[0]] = paths[1:]
		if rank(paths[0]) < 0 {
			t.Errorf("%s has no row in the layout", paths[0])
		}
	}
	for i, r := range layout {
		paths, ok := imports[r.pkg]
		if !ok {
			t.Errorf("the layout has a row for %s, which is no package", r.pkg)
		}
		for _, path := range paths {
			if pkg, ours := strings.CutPrefix(path, module); ours && (!r.allows(pkg) || rank(pkg) < i) {
				t.Errorf("%s may not import %s", r.pkg, pkg)
			}
		}
	}
}
