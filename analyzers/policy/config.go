package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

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
	c := config{Clock: globs{{pattern: "**/clock"}, {pattern: "**/clocktest"}}}
	dec := yaml.NewDecoder(bytes.NewReader(data))
	dec.KnownFields(true)
	err := dec.Decode(&c)
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		return c, inUsersWords(typeErr)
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
	return c, cmp.Or(
		c.Enable.check("rule", known.Rules),
		c.Disable.check("rule", known.Rules),
		c.Allow.check("call", known.Calls),
		checkLibraries(c.Libraries, data),
	)
}

// checkLibraries refuses a library that the audit could not use. It reads the
// configuration's text again for their lines.
func checkLibraries(libraries []*catalog.Library, data []byte) error {
	var places struct {
		Libraries []yaml.Node `yaml:"libraries"`
	}
	if err := yaml.Unmarshal(data, &places); err != nil {
		return err
	}
	for i, library := range libraries {
		if err := library.Check(); err != nil {
			return fmt.Errorf("line %d: %w", places.Libraries[i].Line, err)
		}
	}
	return nil
}
