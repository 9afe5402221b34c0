package routefile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/transport/driver"
)

// A parser walks the YAML by hand, so that each fault has its line and one
// does not hide the next.
type parser struct {
	name    string
	opts    driver.Options
	errs    []string
	secrets []string // pairs of a value from the environment and its ${NAME}
	visited int
}

// maxNodes bounds what aliases can make of a small file.
const maxNodes = 100_000

func (p *parser) failf(n *yaml.Node, format string, args ...any) { //nolint:forbidigo // as fmt.Errorf
	p.check(n, fmt.Errorf(format, args...))
}

func (p *parser) check(n *yaml.Node, err error) {
	if err == nil || p.visited > maxNodes {
		return
	}
	for line := range strings.SplitSeq(strings.NewReplacer(p.secrets...).Replace(err.Error()), "\n") {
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
		return nil, errors.New(strings.Join(p.errs, "\n"))
	}
	return f, nil
}

// follow returns what an alias stands for.
func (p *parser) follow(n *yaml.Node) *yaml.Node {
	if p.visited++; p.visited > maxNodes {
		return &yaml.Node{}
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias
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
	if n = p.follow(n); n.Kind != yaml.MappingNode && !isNull(n) {
		p.failf(n, "want keys and values here")
		return nil
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		if seen[pair[0].Value] {
			p.failf(pair[0], "the key %q is repeated", pair[0].Value)
			continue
		}
		seen[pair[0].Value] = true
		f(pair[0], p.follow(pair[1]))
	}
	return seen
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

func (p *parser) text(n *yaml.Node) string {
	return p.expand(n, func(_ int, value string) string { return value })
}

func (p *parser) filled(n *yaml.Node) string {
	before := len(p.errs)
	text := p.text(n)
	if strings.TrimSpace(text) == "" && len(p.errs) == before {
		p.failf(n, "the value is empty")
	}
	return text
}

// scalar reads a value with parse, and says what is wanted if that fails.
func scalar[T comparable](p *parser, n *yaml.Node, want string, parse func(string) (T, bool)) T {
	before := len(p.errs)
	value, ok := parse(strings.TrimSpace(p.text(n)))
	if !ok && len(p.errs) == before {
		p.failf(n, "%q is not %s", n.Value, want)
	}
	return value
}

func (p *parser) duration(n *yaml.Node) time.Duration {
	return scalar(p, n, "a duration above zero, such as 500ms or 2m", func(text string) (time.Duration, bool) {
		d, err := time.ParseDuration(text)
		return d, err == nil && d > 0
	})
}

const maxCount = 1_000_000

func (p *parser) count(n *yaml.Node, least int) int {
	return scalar(p, n, fmt.Sprintf("a number from %d to %d", least, maxCount), func(text string) (int, bool) {
		i, err := strconv.Atoi(text)
		return i, err == nil && least <= i && i <= maxCount
	})
}

func (p *parser) boolean(n *yaml.Node) bool {
	return scalar(p, n, "true or false", func(text string) (bool, bool) {
		b, err := strconv.ParseBool(text)
		return b, err == nil
	})
}
