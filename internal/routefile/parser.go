package routefile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/transport/driver"
)

// A parser walks the YAML by hand, so that each fault has its line and one
// does not hide the next.
type parser struct {
	name    string
	opts    driver.Options
	errs    []string
	secrets secrets
	source  []string // the file's lines, if they are known
	visited int

	setsSubject bool // in the route that is being read
}

// maxNodes bounds what aliases can make of a small file. A long value counts as
// a node for every bytesPerNode.
const (
	maxNodes     = 100_000
	bytesPerNode = 32
)

func (p *parser) failf(n *yaml.Node, format string, args ...any) { //nolint:forbidigo // as fmt.Errorf
	p.check(n, fmt.Errorf(format, args...))
}

func (p *parser) check(n *yaml.Node, err error) {
	if err == nil || p.visited > maxNodes {
		return
	}
	for line := range strings.SplitSeq(p.secrets.hide(n.Value, err.Error()), "\n") {
		if p.name != "" {
			line = fmt.Sprintf("%s:%d: %s", p.name, n.Line, line)
		}
		p.errs = append(p.errs, line)
	}
}

func (p *parser) finish(f *File) (*File, error) {
	switch {
	case p.visited > maxNodes:
		return nil, fmt.Errorf("%s: it has more than %d values once its aliases are followed", p.name, maxNodes)
	case p.errs != nil:
		seen := map[string]bool{} // a fault under an anchor is found once for each alias
		faults := slices.DeleteFunc(p.errs, func(fault string) bool {
			repeated := seen[fault]
			seen[fault] = true
			return repeated
		})
		return nil, errors.New(strings.Join(faults, "\n"))
	}
	return f, nil
}

// follow returns what an alias stands for.
func (p *parser) follow(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if p.visited += 1 + len(n.Value)/bytesPerNode; p.visited > maxNodes {
		return &yaml.Node{}
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// keys says how to read each key that a mapping may have.
type keys map[string]func(value *yaml.Node)

func (p *parser) mapping(n *yaml.Node, known keys, required ...string) {
	seen := p.members(n, func(key, value *yaml.Node) {
		if read := known[key.Value]; read != nil {
			read(value)
		} else {
			p.failf(key, "unknown key %q; the keys here are %s", key.Value, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	})
	for _, key := range required {
		if seen != nil && !seen[key] {
			p.failf(n, "%q is missing", key)
		}
	}
}

// members calls f for each member of a mapping, in order, and returns their keys.
func (p *parser) members(n *yaml.Node, f func(key, value *yaml.Node)) map[string]bool {
	seen := map[string]bool{}
	if !p.merge(n, seen, f) {
		return nil
	}
	return seen
}

// merge calls f for the members not yet seen: a mapping's own, and then those
// that its << key brings in. It reports whether n is a mapping.
func (p *parser) merge(n *yaml.Node, seen map[string]bool, f func(key, value *yaml.Node)) bool {
	if n = p.follow(n); n.Kind != yaml.MappingNode && !isNull(n) {
		p.failf(n, "want keys and values here")
		return false
	}
	var merged []*yaml.Node
	own := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := p.follow(pair[0])
		switch {
		case own[key.Value]:
			p.failf(key, "the key %q is repeated", key.Value)
		case key.Tag == "!!merge":
			merged = p.list(p.follow(pair[1]))
		case !seen[key.Value]:
			seen[key.Value] = true
			f(key, p.follow(pair[1]))
		}
		own[key.Value] = true
	}
	for _, other := range merged {
		p.merge(other, seen, f)
	}
	return true
}

// list takes a single value for a list of one.
func (p *parser) list(n *yaml.Node) (items []*yaml.Node) {
	if n.Kind != yaml.SequenceNode && !isNull(n) {
		return []*yaml.Node{n}
	}
	for _, item := range n.Content {
		items = append(items, p.follow(item))
	}
	return items
}
