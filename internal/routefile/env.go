package routefile

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/transport/driver"
)

var reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?`)

func usesEnvironment(written string) bool {
	return strings.Contains(strings.ReplaceAll(written, "$${", ""), "${")
}

// expand returns a scalar with each ${NAME} replaced, and $${ made ${. It works
// on parsed values, so nothing in the environment is ever read as YAML. quote
// prepares a value for its place between two parts of the scalar.
func (p *parser) expand(n *yaml.Node, quote func(before, after, value string) string) string {
	switch {
	case n.Kind != yaml.ScalarNode:
		p.failf(n, "want a single value here; quote one that starts with { or [")
		return ""
	case p.isTagged(n):
		p.failf(n, "YAML reads ! as a tag; quote a value that starts with it")
		return ""
	case isNull(n):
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
			b.WriteString(quote(n.Value[:m[0]], n.Value[done:], value))
			p.secrets.add(value, written)
		} else {
			p.failf(n, "%s is not set in the environment", written)
		}
	}
	return b.String() + n.Value[done:]
}

// url expands a URL. A value that stands for a password or a parameter is
// escaped, so it may hold any character.
func (p *parser) url(n *yaml.Node) string {
	text := p.expand(n, inURL)
	if usesEnvironment(n.Value) {
		p.secrets.add(driver.Redact(text), driver.Redact(n.Value))
	}
	return text
}

func inURL(before, after, value string) string {
	_, authority, hasAuthority := strings.Cut(before, "//")
	userinfo, _, hasUser := strings.Cut(after, "@")
	inUserinfo := hasAuthority && hasUser && !strings.ContainsAny(authority+userinfo, "/?#")
	parameter := strings.LastIndexAny(before, "?#&")
	if inUserinfo || strings.ContainsAny(before, "?#") && strings.Contains(before[parameter:], "=") {
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	}
	return value
}

// openString matches the start of an expression that ends within ' or " quotes.
var openString = regexp.MustCompile(`(?s)^(?:[^"'\x60]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\x60[^\x60]*\x60)*(?:(")(?:[^"\\]|\\.)*|(')(?:[^'\\]|\\.)*)$`)

// inExpression escapes a value within quotes, so it may hold any character.
func inExpression(before, _, value string) string {
	m := openString.FindStringSubmatch(before)
	if m == nil {
		return value
	}
	mark := m[1] + m[2]
	return strings.NewReplacer(`\`, `\\`, mark, `\`+mark, "\n", `\n`, "\r", `\r`).Replace(value)
}

// secrets are the values read from the environment, the longest first.
type secrets []secret

type secret struct{ value, written string }

// shortestSecret keeps a port or a 1 from being blanked out of every message.
const shortestSecret = 6

func (s *secrets) add(value, written string) {
	value = strings.TrimSpace(value)
	i, known := slices.BinarySearchFunc(*s, value, func(other secret, value string) int {
		return cmp.Or(len(value)-len(other.value), strings.Compare(value, other.value))
	})
	if !known && len(value) >= shortestSecret {
		*s = slices.Insert(slices.Clip(*s), i, secret{value, written}) // a step may hold the old slice
	}
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// hide takes the secrets out of a message about a scalar. If that reads the
// environment, the message may quote only what is written in the file: anything
// else may be a value that is short, cut or escaped.
func (s secrets) hide(written, message string) string {
	if usesEnvironment(written) {
		message = quoted.ReplaceAllStringFunc(message, func(q string) string {
			if text, _ := strconv.Unquote(q); text != "" && strings.Contains(written, text) {
				return q
			}
			return "(from the environment)"
		})
	}
	var pairs []string
	for _, secret := range s {
		if strings.Contains(message, secret.value) {
			pairs = append(pairs, secret.value, secret.written)
		}
	}
	return strings.NewReplacer(pairs...).Replace(message)
}
