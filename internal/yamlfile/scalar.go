package yamlfile

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/unit"
)

// Literal reads a single value as it was written.
func (p *Parser) Literal(n *yaml.Node) string {
	switch {
	case n.Kind != yaml.ScalarNode:
		p.Failf(n, "want a single value here; quote one that starts with { or [")
	case p.isTagged(n):
		p.Failf(n, "YAML reads ! as a tag; quote a value that starts with it")
	case !IsNull(n):
		return n.Value
	}
	return ""
}

// Text reads a single value, with names from the environment replaced.
func (p *Parser) Text(n *yaml.Node) string {
	return p.Expand(n, func(_, _, value string) string { return value })
}

// Filled reads a value that is not blank.
func (p *Parser) Filled(n *yaml.Node) string {
	before := len(p.errs)
	text := p.Text(n)
	if strings.TrimSpace(text) == "" && len(p.errs) == before {
		p.Failf(n, "the value is empty")
	}
	return text
}

// Scalar reads a value with parse, and says what is wanted if that fails.
func Scalar[T any](p *Parser, n *yaml.Node, want string, parse func(string) (T, bool)) T {
	before := len(p.errs)
	value, ok := parse(strings.TrimSpace(p.Text(n)))
	if !ok && len(p.errs) == before {
		p.Failf(n, "%q is not %s", n.Value, want)
	}
	return value
}

// Duration reads a duration above zero.
func (p *Parser) Duration(n *yaml.Node) time.Duration {
	return Scalar(p, n, "a duration above zero, such as 500ms or 2m", unit.Duration)
}

const maxCount = 1_000_000

// Count reads a whole number.
func (p *Parser) Count(n *yaml.Node, least int) int { return p.CountUpTo(n, least, maxCount) }

// CountUpTo is Count with a bound of its own.
func (p *Parser) CountUpTo(n *yaml.Node, least, most int) int {
	return Scalar(p, n, fmt.Sprintf("a number from %d to %d", least, most), func(text string) (int, bool) {
		return unit.Count(text, least, most)
	})
}

// Boolean reads true or false.
func (p *Parser) Boolean(n *yaml.Node) bool {
	return Scalar(p, n, "true or false", func(text string) (bool, bool) {
		b, err := strconv.ParseBool(text)
		return b, err == nil
	})
}

// isTagged reports whether YAML took the start of a value for a tag, as it does
// with the ! of a negation. A lone ! leaves no trace in the node.
func (p *Parser) isTagged(n *yaml.Node) bool {
	if n.Style&yaml.TaggedStyle != 0 {
		return !strings.HasPrefix(n.Tag, "!!")
	}
	if n.Line < 1 || n.Line > len(p.source) {
		return false
	}
	column := 0
	for _, r := range p.source[n.Line-1] {
		column++
		if column == n.Column {
			return r == '!'
		}
	}
	return false
}
