package policy

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/analyzers/internal/catalog"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
)

// Terms are the names that a configuration may use. The rules supply them.
type Terms struct {
	Rules []string // for enable and disable
	Calls []string // for allow, such as "context.WithTimeout"
}

// config is the content of [ConfigFile].
type config struct {
	Clock, Tests, Exclude  globs
	Enable, Disable, Allow []string
	Strict                 bool
	Libraries              []*catalog.Library
}

type configParser struct{ *yamlfile.Parser }

func parseConfig(name string, data []byte, known Terms) (config, error) {
	c := config{Clock: globs{{pattern: "**/clock"}, {pattern: "**/clocktest"}}}
	parser, root, err := yamlfile.Parse(name, data)
	if err != nil {
		return c, err
	}
	p := configParser{parser}
	p.Mapping(root, yamlfile.Keys{
		"clock":     func(n *yaml.Node) { c.Clock = p.globs(n) },
		"tests":     func(n *yaml.Node) { c.Tests = p.globs(n) },
		"exclude":   func(n *yaml.Node) { c.Exclude = p.globs(n) },
		"enable":    func(n *yaml.Node) { c.Enable = p.terms(n, "rule", known.Rules) },
		"disable":   func(n *yaml.Node) { c.Disable = p.terms(n, "rule", known.Rules) },
		"allow":     func(n *yaml.Node) { c.Allow = p.terms(n, "call", known.Calls) },
		"libraries": func(n *yaml.Node) { c.Libraries = p.libraries(n) },
		"strict": func(n *yaml.Node) {
			if err := n.Decode(&c.Strict); err != nil {
				p.Failf(n, "want true or false here")
			}
		},
	})
	for _, rule := range c.Enable {
		if slices.Contains(c.Disable, rule) {
			p.Failf(root, "%s is both enabled and disabled", rule)
		}
	}
	return c, p.Err()
}

// items reads a list, less its empty entries.
func (p configParser) items(list *yaml.Node) []*yaml.Node {
	return slices.DeleteFunc(p.List(list), yamlfile.IsNull)
}

func (p configParser) texts(list *yaml.Node) (texts []string) {
	for _, n := range p.items(list) {
		texts = append(texts, p.Literal(n))
	}
	return texts
}

// terms reads a list of names, each of which must be a known one.
func (p configParser) terms(list *yaml.Node, noun string, known []string) (names []string) {
	for _, n := range p.items(list) {
		name := p.Literal(n)
		if !slices.Contains(known, name) {
			p.Failf(n, "unknown %s %q; the %[1]ss are %[3]s", noun, name, strings.Join(known, ", "))
		}
		names = append(names, name)
	}
	return names
}

func (p configParser) globs(list *yaml.Node) (all globs) {
	for _, n := range p.items(list) {
		g, err := parseGlob(p.Literal(n), n.Line)
		p.Check(n, err)
		all = append(all, g)
	}
	return all
}

func (p configParser) libraries(list *yaml.Node) (all []*catalog.Library) {
	for _, item := range p.List(list) {
		var l catalog.Library
		before := p.Faults()
		p.Mapping(item, yamlfile.Keys{
			"import":  func(n *yaml.Node) { l.Import = p.texts(n) },
			"package": func(n *yaml.Node) { l.Package = p.Literal(n) },
			"waits":   func(n *yaml.Node) { l.Waits = p.texts(n) },
			"endless": func(n *yaml.Node) { l.Endless = p.texts(n) },
			"real":    func(n *yaml.Node) { l.Real = p.texts(n) },
			"bubbles": func(n *yaml.Node) { l.Bubbles = p.texts(n) },
			"declare": func(n *yaml.Node) { l.Declare = p.Literal(n) },
		})
		if p.Faults() == before {
			p.Check(item, l.Check())
		}
		all = append(all, &l)
	}
	return all
}
