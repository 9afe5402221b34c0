package yamlfile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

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
	if UsesEnvironment(written) {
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

// Censor returns a function that takes the values read from the environment so
// far out of a message, or nil if there are none.
func (p *Parser) Censor() func(message string) string {
	known := p.secrets
	if len(known) == 0 {
		return nil
	}
	return func(message string) string { return known.hide("", message) }
}
