// Package policy finds the root of an audit, reads the configuration and the
// allowlists that stand there, and says how each file below it is judged.
package policy

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
	"github.com/bridgectl/bridgectl/analyzers/internal/catalog"
)

// A Kind says which rules apply to a file.
type Kind int

// The kinds of file.
const (
	Skipped    Kind = iota // not audited
	Production             // must wait through a Clock
	Test                   // must not sleep
	Clock                  // implements the Clock, and so may use the real one
)

// A Policy is what one root asks of the code below it.
// It is safe for concurrent use.
type Policy struct {
	Root string

	config            config
	production, tests *allowlist.List
}

// Load reads the policy of a root. Each of its files is optional.
func Load(root string, known Terms) (*Policy, error) {
	p := &Policy{Root: root}
	var errs [3]error
	p.config, errs[0] = load(p.Path(ConfigFile), func(name string, data []byte) (config, error) {
		c, err := parseConfig(data, known)
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
		return c, err
	})
	p.production, errs[1] = load(p.Path(ProductionList), allowlist.Parse)
	p.tests, errs[2] = load(p.Path(TestList), allowlist.Parse)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return p, nil
}

// load parses a file, and takes a missing one for empty.
func load[T config | *allowlist.List](name string, parse func(string, []byte) (T, error)) (T, error) {
	data, err := os.ReadFile(name)
	if err != nil && exists(name) {
		var zero T
		return zero, err
	}
	return parse(name, data)
}

// Path turns a slash path relative to the root into an absolute one.
func (p *Policy) Path(rel string) string { return filepath.Join(p.Root, filepath.FromSlash(rel)) }

// Rel turns an absolute path below the root into a relative slash path.
func (p *Policy) Rel(abs string) string {
	return path.Clean(strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(abs, p.Root)), "/"))
}

// Enabled reports whether the named rule applies, given its default.
func (p *Policy) Enabled(rule string, byDefault bool) bool {
	return !p.config.Disable.has(rule) && (byDefault || p.config.Enable.has(rule))
}

// Allows reports whether production code may use a call such as "time.After".
func (p *Policy) Allows(call string) bool { return p.config.Allow.has(call) }

// Libraries returns the team's additions to the built-in catalogue.
func (p *Policy) Libraries() []*catalog.Library { return p.config.Libraries }

// Strict reports whether an entry needs a justification to be honoured.
func (p *Policy) Strict() bool { return p.config.Strict }

// List returns the allowlist for files of a kind, and its path from the root.
func (p *Policy) List(k Kind) (*allowlist.List, string) {
	if k == Test {
		return p.tests, TestList
	}
	return p.production, ProductionList
}

// Skips reports whether the audit passes over a file or folder.
func (p *Policy) Skips(rel string) bool {
	if rel == "." {
		return false
	}
	for name := range strings.SplitSeq(rel, "/") {
		if name == "vendor" || name == "testdata" || Hidden(name) {
			return true
		}
	}
	_, excluded := p.config.Exclude.find(rel)
	return excluded
}

// Hidden reports whether the go command ignores a file or folder of this name.
func Hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_")
}

// Kind classifies the Go file at rel by its path.
func (p *Policy) Kind(rel string) Kind {
	if p.Skips(rel) {
		return Skipped
	}
	if _, listed := p.config.Tests.find(rel); listed || strings.HasSuffix(rel, "_test.go") {
		return Test
	}
	if _, ok := p.ClockPath(rel); ok {
		return Clock
	}
	return Production
}

// ClockPath returns the folder or file that makes rel part of the Clock.
func (p *Policy) ClockPath(rel string) (string, bool) { return p.config.Clock.find(rel) }
