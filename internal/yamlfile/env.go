package yamlfile

import (
	"net/url"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/urltext"
)

var reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?`)

// UsesEnvironment reports whether a value, as it is written, has a ${NAME}.
func UsesEnvironment(written string) bool {
	return strings.Contains(strings.ReplaceAll(written, "$${", ""), "${")
}

// Define gives ${name} a value that comes before the environment's, and is no secret.
func (p *Parser) Define(name, value string) {
	if p.defined == nil {
		p.defined = map[string]string{}
	}
	p.defined[name] = value
}

// Expand returns a scalar with each ${NAME} replaced, and $${ made ${. It works
// on parsed values, so nothing in the environment is ever read as YAML. quote
// prepares a value for its place between two parts of the scalar.
func (p *Parser) Expand(n *yaml.Node, quote func(before, after, value string) string) string {
	if p.Literal(n) == "" {
		return ""
	}
	var b strings.Builder
	done := 0
	for _, m := range reference.FindAllStringSubmatchIndex(n.Value, -1) {
		b.WriteString(n.Value[done:m[0]])
		written := n.Value[m[0]:m[1]]
		done = m[1]
		if written == "$${" {
			b.WriteString("${")
		} else if m[2] < 0 {
			p.Failf(n, "${ starts a name from the environment, as in ${NAME}; write $${ for the text")
		} else if value, ok := p.defined[n.Value[m[2]:m[3]]]; ok {
			b.WriteString(value)
		} else if value, ok := os.LookupEnv(n.Value[m[2]:m[3]]); ok {
			b.WriteString(quote(n.Value[:m[0]], n.Value[done:], value))
			p.secrets.add(value, written)
		} else {
			p.Failf(n, "%s is not set in the environment", written)
		}
	}
	return b.String() + n.Value[done:]
}

// URL expands a URL. A value that stands for a password or a parameter is
// escaped, so it may hold any character.
func (p *Parser) URL(n *yaml.Node) string {
	text := p.Expand(n, inURL)
	if UsesEnvironment(n.Value) {
		p.secrets.add(urltext.Redact(text), urltext.Show(n.Value))
		p.secrets.add(urltext.Show(text), urltext.Show(n.Value))
	}
	return text
}

func inURL(before, after, value string) string {
	if command, ok := urltext.CutCommand(before); ok {
		return urltext.QuoteAfter(command, value)
	}
	_, authority, hasAuthority := strings.Cut(before, "//")
	userinfo, _, hasUser := strings.Cut(after, "@")
	inUserinfo := hasAuthority && hasUser && !strings.ContainsAny(authority+userinfo, "/?#")
	parameter := strings.LastIndexAny(before, "?#&")
	if inUserinfo || strings.ContainsAny(before, "?#") && strings.Contains(before[parameter:], "=") {
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	}
	return value
}
