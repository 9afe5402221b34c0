// Package yamlfile reads the YAML files that users write: values with their
// lines, names from the environment, and errors that give away no secret.
package yamlfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Parser walks the YAML by hand, so that each fault has its line and one
// does not hide the next. Its zero value reads nodes that are from no file.
type Parser struct {
	name    string
	defined map[string]string
	errs    []string
	secrets secrets
	source  []string // the file's lines, if they are known
	visited int
}

// maxNodes bounds what aliases can make of a small file. A long value counts as
// a node for every bytesPerNode.
const (
	maxNodes     = 100_000
	bytesPerNode = 32
)

// Failf notes a fault at a node.
func (p *Parser) Failf(n *yaml.Node, format string, args ...any) {
	p.Check(n, fmt.Errorf(format, args...))
}

// Check notes an error, if there is one, at a node.
func (p *Parser) Check(n *yaml.Node, err error) {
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

// Faults counts those noted so far.
func (p *Parser) Faults() int { return len(p.errs) }

// Err names every fault, each with its line.
func (p *Parser) Err() error {
	switch {
	case p.visited > maxNodes:
		return fmt.Errorf("%s: it has more than %d values once its aliases are followed", p.name, maxNodes)
	case p.errs != nil:
		seen := map[string]bool{} // a fault under an anchor is found once for each alias
		faults := slices.DeleteFunc(p.errs, func(fault string) bool {
			repeated := seen[fault]
			seen[fault] = true
			return repeated
		})
		return errors.New(strings.Join(faults, "\n"))
	}
	return nil
}

// Follow returns what an alias stands for.
func (p *Parser) Follow(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	p.visited += 1 + len(n.Value)/bytesPerNode
	if p.visited > maxNodes {
		return &yaml.Node{}
	}
	return n
}

// IsNull reports whether a value is null, or was left out.
func IsNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// Keys says how to read each key that a mapping may have.
type Keys map[string]func(value *yaml.Node)

// Mapping reads a mapping that has only known keys, and the required ones.
func (p *Parser) Mapping(n *yaml.Node, known Keys, required ...string) {
	seen := p.Members(n, func(key, value *yaml.Node) {
		if read := known[key.Value]; read != nil {
			read(value)
		} else {
			p.Failf(key, "unknown key %q; the keys here are %s", key.Value, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	})
	for _, key := range required {
		if seen != nil && !seen[key] {
			p.Failf(n, "%q is missing", key)
		}
	}
}

// Members calls f for each member of a mapping, in order, and returns their keys.
func (p *Parser) Members(n *yaml.Node, f func(key, value *yaml.Node)) map[string]bool {
	seen := map[string]bool{}
	if !p.merge(n, seen, f) {
		return nil
	}
	return seen
}

// merge calls f for the members not yet seen: a mapping's own, and then those
// that its << key brings in. It reports whether n is a mapping.
func (p *Parser) merge(n *yaml.Node, seen map[string]bool, f func(key, value *yaml.Node)) bool {
	if n = p.Follow(n); n.Kind != yaml.MappingNode && !IsNull(n) {
		p.Failf(n, "want keys and values here")
		return false
	}
	var merged []*yaml.Node
	own := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := p.Follow(pair[0])
		switch {
		case own[key.Value]:
			p.Failf(key, "the key %q is repeated", key.Value)
		case key.Tag == "!!merge":
			merged = p.List(p.Follow(pair[1]))
		case !seen[key.Value]:
			seen[key.Value] = true
			f(key, p.Follow(pair[1]))
		}
		own[key.Value] = true
	}
	for _, other := range merged {
		p.merge(other, seen, f)
	}
	return true
}

// List takes a single value for a list of one.
func (p *Parser) List(n *yaml.Node) (items []*yaml.Node) {
	if n.Kind != yaml.SequenceNode && !IsNull(n) {
		return []*yaml.Node{n}
	}
	for _, item := range n.Content {
		items = append(items, p.Follow(item))
	}
	return items
}
