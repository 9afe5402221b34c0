package policy

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A glob is a doublestar pattern for slash paths below a root.
type glob struct {
	pattern string
	text    string // as it was typed
	line    int    // 0 for a default
}

// parseGlob accepts a pattern in the forms that paths are typed in.
func parseGlob(text string, line int) (glob, error) {
	pattern := path.Clean(strings.TrimSuffix(strings.ReplaceAll(text, `\`, "/"), "/..."))
	pattern = strings.TrimPrefix(pattern, "/")
	if text == "" || !doublestar.ValidatePattern(pattern) {
		return glob{}, fmt.Errorf("%q is not a valid glob", text)
	}
	if first, _, _ := strings.Cut(pattern, "/"); first == "." || first == ".." || strings.HasPrefix(first, "!") {
		return glob{}, fmt.Errorf(`%q would match nothing: a glob names paths below the root ("**" is all of them), and cannot be negated`, text)
	}
	return glob{pattern: pattern, text: text, line: line}, nil
}

type globs []glob

// find returns the outermost of rel and its folders that a pattern matches.
func (gs globs) find(rel string) (string, bool) {
	for end := range len(rel) + 1 {
		if end < len(rel) && rel[end] != '/' {
			continue
		}
		for _, g := range gs {
			if doublestar.MatchUnvalidated(g.pattern, rel[:end]) {
				return rel[:end], true
			}
		}
	}
	return "", false
}

// A Glob is a pattern that a configuration spells out. Roots that share the
// configuration have equal ones.
type Glob struct {
	Root string // the root that holds the configuration
	Line int
	Key  string // clock, tests or exclude
	Text string

	pattern string
}

// Globs returns the configuration's patterns, without the default ones.
func (p *Policy) Globs() []Glob {
	return slices.Concat(
		p.written("clock", p.config.Clock),
		p.written("tests", p.config.Tests),
		p.written("exclude", p.config.Exclude),
	)
}

func (p *Policy) written(key string, gs globs) (written []Glob) {
	for _, g := range gs {
		if g.line > 0 {
			written = append(written, Glob{Root: p.configRoot, Line: g.line, Key: key, Text: g.text, pattern: g.pattern})
		}
	}
	return written
}

// Matches reports whether g matches an absolute path below its root, or one of
// that path's folders.
func (g Glob) Matches(abs string) bool {
	_, ok := globs{{pattern: g.pattern}}.find(relative(g.Root, abs))
	return ok
}

// Base returns the absolute path of the folder that holds all that g can match.
func (g Glob) Base() string {
	base, _ := doublestar.SplitPattern(g.pattern)
	return filepath.Join(g.Root, filepath.FromSlash(base))
}
