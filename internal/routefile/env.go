package routefile

import (
	"net/url"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?`)

// shortestSecret keeps a port or a 1 from being blanked out of every message.
const shortestSecret = 6

// expand returns a scalar with each ${NAME} replaced, and $${ made ${. It works
// on parsed values, so nothing in the environment is ever read as YAML. quote
// prepares a value for its offset in the scalar.
func (p *parser) expand(n *yaml.Node, quote func(offset int, value string) string) string {
	if n.Kind != yaml.ScalarNode {
		p.failf(n, "want a single value here; quote one that starts with { or [")
		return ""
	}
	var b strings.Builder
	done := 0
	for _, m := range reference.FindAllStringSubmatchIndex(n.Value, -1) {
		b.WriteString(n.Value[done:m[0]])
		written := n.Value[m[0]:m[1]]
		if done = m[1]; written == "$${" {
			b.WriteString("${")
		} else if m[2] < 0 {
			p.failf(n, "${ starts a name from the environment, as in ${NAME}; write $${ for the text")
		} else if value, ok := os.LookupEnv(n.Value[m[2]:m[3]]); ok {
			b.WriteString(quote(m[0], value))
			if len(value) >= shortestSecret {
				p.secrets = append(p.secrets, value, written)
			}
		} else {
			p.failf(n, "%s is not set in the environment", written)
		}
	}
	return b.String() + n.Value[done:]
}

// url expands a URL. A value that stands for a password or a parameter is
// escaped, so it may hold any character.
func (p *parser) url(n *yaml.Node) string {
	return p.expand(n, func(offset int, value string) string {
		before, after := n.Value[:offset], n.Value[offset:]
		_, authority, _ := strings.Cut(before, "//")
		userinfo, _, hasUser := strings.Cut(after, "@")
		inUserinfo := strings.Contains(before, "//") && hasUser && !strings.Contains(authority+userinfo, "/")
		if inUserinfo || strings.ContainsAny(before, "?#") && strings.HasSuffix(before, "=") {
			return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		return value
	})
}
