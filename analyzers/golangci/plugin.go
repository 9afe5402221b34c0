// Package golangci is the timing audit as a module plugin of golangci-lint.
// Importing it registers the linter "timingaudit", which reports what
// [timing.Analyzer] does.
package golangci

import (
	"fmt"
	"go/token"
	"os"
	"slices"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
)

const name = "timingaudit"

func init() { register.Plugin(name, newPlugin) }

type plugin struct{}

func newPlugin(settings any) (register.LinterPlugin, error) {
	if _, err := register.DecodeSettings[struct{}](settings); err != nil {
		return nil, fmt.Errorf("%s takes its settings from %s only: %w", name, policy.ConfigFile, err)
	}
	return plugin{}, nil
}

// GetLoadMode asks for types only with --fix, since findings do not need them.
func (plugin) GetLoadMode() string {
	if slices.Contains(os.Args, "--fix") || slices.Contains(os.Args, "--fix=true") {
		return register.LoadModeTypesInfo
	}
	return register.LoadModeSyntax
}

// BuildAnalyzers returns the audit, and an analyzer that is there for its name.
// golangci-lint's cache key holds the analyzers' names and no allowlist, and it
// prints the name of an analyzer that reports unless that is the linter's own.
func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	audit := *timing.Analyzer
	audit.Name, audit.Run = name, run
	return []*analysis.Analyzer{&audit, {
		Name: name + "_" + p.GetLoadMode() + "_" + digest(os.Args[1:]), // a plugin is not told which packages will be linted
		Doc:  "make cached findings depend on the allowlists and the configuration",
		Run:  func(*analysis.Pass) (any, error) { return nil, nil },
	}}, nil
}

func run(pass *analysis.Pass) (any, error) {
	inner := *pass
	inner.Report = func(d analysis.Diagnostic) { pass.Report(asSaved(pass.Fset, d)) }
	return timing.Analyzer.Run(&inner)
}

// asSaved moves a diagnostic to a copy of its file that has no //line comments.
// golangci-lint follows those, and the other drivers do not.
func asSaved(fset *token.FileSet, d analysis.Diagnostic) analysis.Diagnostic {
	file := fset.File(d.Pos)
	if file.Position(d.Pos) == file.PositionFor(d.Pos, false) {
		return d
	}
	plain := fset.AddFile(file.Name(), -1, file.Size())
	plain.SetLines(file.Lines())
	d.Pos, d.End = plain.Pos(file.Offset(d.Pos)), plain.Pos(file.Offset(d.End))
	return d
}
