// Package policy finds the root of an audit, reads the configuration and the
// allowlists that stand there, and says how each file below it is judged.
package policy

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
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

	config config
	// configRoot is the root that holds the configuration, and below is the
	// slash path from there to Root: "" unless the configuration is inherited.
	configRoot, below string

	production, tests *allowlist.List
}

// Load reads the policy of a root. Each of its files is optional, and the
// configuration is that of its [ConfigRoot].
func Load(root string, known Terms) (*Policy, error) {
	p := &Policy{Root: root, configRoot: ConfigRoot(root)}
	p.below = relative(p.configRoot, root)
	var errs [3]error
	p.config, errs[0] = load(filepath.Join(p.configRoot, ConfigFile), func(name string, data []byte) (config, error) {
		return parseConfig(name, data, known)
	})
	p.production, errs[1] = load(p.Path(ProductionList), allowlist.Parse)
	p.tests, errs[2] = load(p.Path(TestList), allowlist.Parse)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	// A root that the one above leaves out has its own lists in order to be audited.
	p.config.Exclude = slices.DeleteFunc(p.config.Exclude, p.coversRoot)
	return p, nil
}

// coversRoot reports whether an inherited glob matches the root or a folder above it.
func (p *Policy) coversRoot(g glob) bool {
	_, ok := globs{g}.find(p.below)
	return ok && p.below != ""
}

// load parses a file, and takes a missing one for empty.
func load[T any](name string, parse func(string, []byte) (T, error)) (T, error) {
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
func (p *Policy) Rel(abs string) string { return path.Clean(relative(p.Root, abs)) }

// relative returns the slash path from dir down to abs, which is "" for dir itself.
func relative(dir, abs string) string {
	return strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(abs, dir)), "/")
}

// Enabled reports whether the named rule applies, given its default.
func (p *Policy) Enabled(rule string, byDefault bool) bool {
	return !slices.Contains(p.config.Disable, rule) && (byDefault || slices.Contains(p.config.Enable, rule))
}

// Allows reports whether production code may use a call such as "time.After".
func (p *Policy) Allows(call string) bool { return slices.Contains(p.config.Allow, call) }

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
	if Ignored(rel) {
		return true
	}
	_, excluded := p.find(p.config.Exclude, rel)
	return excluded
}

// Ignored reports whether a slash path is skipped whatever the configuration
// says: it is, or is in, vendor, testdata or something [Hidden].
func Ignored(rel string) bool {
	for name := range strings.SplitSeq(rel, "/") {
		if name == "vendor" || name == "testdata" || Hidden(name) {
			return true
		}
	}
	return false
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
	if _, listed := p.find(p.config.Tests, rel); listed || strings.HasSuffix(rel, "_test.go") {
		return Test
	}
	if _, ok := p.ClockPath(rel); ok {
		return Clock
	}
	return Production
}

// ClockPath returns the folder or file that makes rel part of the Clock.
func (p *Policy) ClockPath(rel string) (string, bool) { return p.find(p.config.Clock, rel) }

// find returns the outermost of rel and its folders that one of the globs
// matches, or "." if that is the root or above it.
func (p *Policy) find(gs globs, rel string) (string, bool) {
	if p.below == "" {
		return gs.find(rel)
	}
	found, ok := gs.find(p.below + "/" + rel)
	if !ok {
		return "", false
	}
	if len(found) <= len(p.below) {
		return ".", true
	}
	return found[len(p.below)+1:], true
}
