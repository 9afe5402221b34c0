package routefile

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

// A Single is a route that has URLs and nothing else.
type Single struct {
	// ID by default derives from the URLs, less their credentials and the
	// parameters that only tune them.
	ID   string
	From string
	To   []string
	// Fresh sets [Position.Fresh].
	Fresh bool
	// SkipFormer leaves what the source keeps under the [FormerID] to another route.
	SkipFormer bool
}

// FromURLs makes the file that has one route and nothing else.
func FromURLs(s Single, opts transport.Options) (*File, error) {
	opts = opts.WithDefaults()
	if s.ID == "" {
		s.ID = s.deriveID(opts)
	}
	targets := &yaml.Node{Kind: yaml.SequenceNode}
	for _, url := range s.To {
		targets.Content = append(targets.Content, scalar(url))
	}
	route := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{
		scalar("id"), scalar(s.ID), scalar("from"), scalar(s.From), scalar("to"), targets,
	}}
	if s.Fresh {
		route.Content = append(route.Content, scalar("position"), scalar(s.ID))
	}
	p := &parser{Parser: new(yamlfile.Parser), opts: opts, skipFormer: s.SkipFormer}
	return p.parse(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar("routes"), route}}, nil)
}

func scalar(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

// deriveID returns a digest of the URLs' places. If those leave out part of an
// end's identity, a digest of the identities follows it.
func (s Single) deriveID(opts transport.Options) string {
	// A relative source needs no more: a file's offset is beside it, in whichever folder.
	place, identity, ambiguous := describe(s.From, opts, open.Receiver)
	places, identities := []string{place}, []string{identity}
	for _, url := range s.To {
		place, identity, saysLess := describe(url, opts, open.Sender)
		places = append(places, place)
		identities = append(identities, identity)
		ambiguous = ambiguous || saysLess || urltext.IsRelative(url)
	}
	if ambiguous {
		return fmt.Sprintf("route-%s-%s", shortDigest(places), shortDigest(identities))
	}
	return "route-" + shortDigest(places)
}

// describe returns a URL's place and identity, and whether the place alone may be another end's.
func describe[T transport.End](url string, opts transport.Options, at func(string, transport.Options) (T, error)) (place, identity string, saysLess bool) {
	identityOf := func(url string) string {
		p := &parser{Parser: new(yamlfile.Parser)}
		end := connect(p, scalar(url), opts, at)
		if p.Faults() > 0 {
			return ""
		}
		return transport.CapabilitiesOf(end).Address.Identity
	}
	base, query := urltext.Place(url)
	identity = identityOf(url)
	// A place is no valid URL if it lacks a certificate, which says nothing of where.
	ofPlace := identityOf(strings.TrimSuffix(base+"?"+query, "?"))
	place = base + query
	return place, identity, ofPlace != "" && ofPlace != identity || yamlfile.UsesEnvironment(place)
}

func shortDigest(lines []string) string {
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return fmt.Sprintf("%x", sum[:6])
}

var longID = regexp.MustCompile(`^(route-[0-9a-f]{12})-[0-9a-f]{12}$`)

// FormerID returns the shorter ID that earlier releases derived in place of this
// one, for other routes too, or "" if there is none.
func FormerID(id string) string {
	if m := longID.FindStringSubmatch(id); m != nil {
		return m[1]
	}
	return ""
}
