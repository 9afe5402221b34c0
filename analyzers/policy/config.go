package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/analyzers/internal/catalog"
)

// Terms are the names that a configuration may use. The rules supply them.
type Terms struct {
	Rules []string // for enable and disable
	Calls []string // for allow, such as "context.WithTimeout"
}

// A term is a name from the configuration, with its line.
type term struct {
	name string
	line int
}

// UnmarshalYAML keeps the line for the message about an unknown name.
func (t *term) UnmarshalYAML(n *yaml.Node) error {
	t.line = n.Line
	return n.Decode(&t.name)
}

type terms []term

func (ts terms) has(name string) bool {
	return slices.ContainsFunc(ts, func(t term) bool { return t.name == name })
}

// check refuses a name that is not among the known ones.
func (ts terms) check(noun string, known []string) error {
	for _, t := range ts {
		if !slices.Contains(known, t.name) {
			return fmt.Errorf("line %d: unknown %s %q; the %[2]ss are %[4]s", t.line, noun, t.name, strings.Join(known, ", "))
		}
	}
	return nil
}

// config is the content of [ConfigFile].
type config struct {
	Clock     globs              `yaml:"clock"`
	Tests     globs              `yaml:"tests"`
	Exclude   globs              `yaml:"exclude"`
	Enable    terms              `yaml:"enable"`
	Disable   terms              `yaml:"disable"`
	Allow     terms              `yaml:"allow"`
	Strict    bool               `yaml:"strict"`
	Libraries []*catalog.Library `yaml:"libraries"`
}

func parseConfig(data []byte, known Terms) (config, error) {
	c := config{Clock: globs{"**/clock", "**/clocktest"}}
	dec := yaml.NewDecoder(bytes.NewReader(data))
	dec.KnownFields(true)
	err := dec.Decode(&c)
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		return c, errors.New(inUsersWords.Replace(strings.Join(typeErr.Errors, "; ")))
	}
	// A second document would go unapplied, or silently undo the first.
	for err == nil {
		var next yaml.Node
		if err = dec.Decode(&next); err == nil && next.Content[0].ShortTag() != "!!null" {
			err = fmt.Errorf(`line %d: a second document starts here: remove the "---"`, next.Line)
		}
	}
	if !errors.Is(err, io.EOF) {
		return c, err
	}
	for _, r := range c.Enable {
		if c.Disable.has(r.name) {
			return c, fmt.Errorf("%s is both enabled and disabled", r.name)
		}
	}
	return c, cmp.Or(c.Enable.check("rule", known.Rules), c.Disable.check("rule", known.Rules), c.Allow.check("call", known.Calls))
}

var inUsersWords = strings.NewReplacer(
	"field ", "key ",
	"not found in type policy.config", "is unknown (the keys are clock, tests, exclude, enable, disable, allow, strict and libraries)",
	"policy.config", "a mapping such as `strict: true`",
	"policy.globs", "a list such as [a, b]",
	"policy.terms", "a list such as [a, b]",
)

// A glob is a doublestar pattern for slash paths below the root.
type glob string

// UnmarshalYAML accepts a pattern in the forms that paths are typed in.
func (g *glob) UnmarshalYAML(n *yaml.Node) error {
	pattern := path.Clean(strings.TrimSuffix(strings.ReplaceAll(n.Value, `\`, "/"), "/..."))
	pattern = strings.TrimPrefix(pattern, "/")
	if n.Value == "" || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("line %d: %q is not a valid glob", n.Line, n.Value)
	}
	if first, _, _ := strings.Cut(pattern, "/"); first == "." || first == ".." || strings.HasPrefix(first, "!") {
		return fmt.Errorf(`line %d: %q would match nothing: a glob names paths below the root ("**" is all of them), and cannot be negated`, n.Line, n.Value)
	}
	*g = glob(pattern)
	return nil
}

type globs []glob

// find returns the outermost of rel and its folders that a pattern matches.
func (gs globs) find(rel string) (string, bool) {
	for end := range len(rel) + 1 {
		if end < len(rel) && rel[end] != '/' {
			continue
		}
		for _, g := range gs {
			if doublestar.MatchUnvalidated(string(g), rel[:end]) {
				return rel[:end], true
			}
		}
	}
	return "", false
}
