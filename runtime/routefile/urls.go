package routefile

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/transport"
)

// FromURLs makes the file that has one route and nothing else. The route's ID
// derives from its URLs, less their credentials and the parameters that only tune them.
func FromURLs(from string, to []string, opts transport.Options) (*File, error) {
	text := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }
	targets, identity := &yaml.Node{Kind: yaml.SequenceNode}, []string{place(from)}
	for _, url := range to {
		targets.Content, identity = append(targets.Content, text(url)), append(identity, place(url))
	}
	sum := sha256.Sum256([]byte(strings.Join(identity, "\n")))
	route := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{
		text("id"), text(fmt.Sprintf("route-%x", sum[:6])), text("from"), text(from), text("to"), targets,
	}}
	return parse(new(yamlfile.Parser), &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("routes"), route}}, nil, opts)
}

// place is [urltext.Redact] for a text that is never shown. It takes no @ past the
// host for the end of a password, or all that comes before that would count for nothing.
func place(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		url = scheme + "://" + rest[:end] + strings.ReplaceAll(rest[end:], "@", "%40")
	}
	return urltext.Redact(url) + serverQuery(url)
}

var (
	// In these schemes the query may be the server's, and say where messages are.
	webQuery   = regexp.MustCompile(`^\s*(?i:https?|sses?)://[^?#]*\?([^#]*)`)
	notOfPlace = regexp.MustCompile(`(?i)^(?:[^=]*(?:token|key|secret|password|sig|signature|auth|code)|ca|cert|max_body|read_timeout|buffer)=`)
)

// serverQuery leaves out what is named like a credential, so that a new one finds the old backlog.
func serverQuery(url string) string {
	m := webQuery.FindStringSubmatch(url)
	if m == nil {
		return ""
	}
	return strings.Join(slices.DeleteFunc(strings.Split(m[1], "&"), notOfPlace.MatchString), "&")
}
