// Package routefile reads the route file, and makes the routes that it describes.
package routefile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A File is a route file that has been checked. Its transports are not open.
type File struct {
	Settings
	Routes []runtime.Route

	source  []byte
	digests map[string]digest // by route ID
}

// Settings are what a file says beside its routes.
type Settings struct {
	Monitor         string // the address of the API, or "" for none
	MonitorToken    string
	Advertise       string // the URL of the API for other instances
	Store           string
	LeaseTTL        time.Duration
	ShutdownTimeout time.Duration
}

// Load reads a route file. Its error names every fault, each with its line.
func Load(path string, opts driver.Options) (*File, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, opts)
}

// Parse is [Load] for a file's content.
func Parse(name string, data []byte, opts driver.Options) (*File, error) {
	p, root, err := yamlfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	return parse(p, root, data, opts)
}

// A parser reads one route file.
type parser struct {
	*yamlfile.Parser
	opts        driver.Options
	setsSubject bool // in the route that is being read
}

func parse(p *yamlfile.Parser, root *yaml.Node, source []byte, opts driver.Options) (*File, error) {
	f := (&parser{Parser: p, opts: opts.WithDefaults()}).file(root)
	if err := p.Err(); err != nil {
		return nil, err
	}
	f.source = source
	return f, nil
}

var filterParam = regexp.MustCompile(`\b(topic|share)=[^&]*`)

// FromURLs makes the file that has one route and nothing else. The route's ID
// derives from its URLs, less their credentials and the parameters that only tune them.
func FromURLs(from string, to []string, opts driver.Options) (*File, error) {
	text := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }
	targets, identity := &yaml.Node{Kind: yaml.SequenceNode}, append(filterParam.FindAllString(from, -1), driver.Redact(from))
	for _, url := range to {
		targets.Content, identity = append(targets.Content, text(url)), append(identity, driver.Redact(url))
	}
	sum := sha256.Sum256([]byte(strings.Join(identity, "\n")))
	route := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{
		text("id"), text(fmt.Sprintf("route-%x", sum[:6])), text("from"), text(from), text("to"), targets,
	}}
	return parse(new(yamlfile.Parser), &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("routes"), route}}, nil, opts)
}

func (p *parser) file(n *yaml.Node) *File {
	f := &File{Settings: Settings{Store: runtime.DefaultStore, ShutdownTimeout: runtime.DefaultShutdownTimeout}}
	f.digests = map[string]digest{}
	p.Mapping(n, yamlfile.Keys{
		"monitor": func(n *yaml.Node) {
			var err error
			f.Monitor, err = driver.ListenAddress(p.Text(n))
			p.Check(n, err)
		},
		"monitor_token": func(n *yaml.Node) { f.MonitorToken = strings.TrimSpace(p.Filled(n)) },
		"advertise": func(n *yaml.Node) {
			f.Advertise = p.Text(n)
			p.Check(n, CheckAdvertise(f.Advertise))
		},
		"store": func(n *yaml.Node) {
			f.Store = p.URL(n)
			p.Check(n, CheckStore(f.Store))
		},
		"lease_ttl": func(n *yaml.Node) {
			if f.LeaseTTL = p.Duration(n); f.LeaseTTL > 0 && f.LeaseTTL < time.Second {
				p.Failf(n, "a lease must last at least 1s")
			}
		},
		"shutdown_timeout": func(n *yaml.Node) { f.ShutdownTimeout = p.Duration(n) },
		"routes": func(n *yaml.Node) {
			lines := map[string]int{}
			for _, n := range p.List(n) {
				r := p.route(n)
				if line, taken := lines[r.ID]; taken && r.ID != "" {
					p.Failf(n, "the route on line %d has the ID %s too", line, r.ID)
				}
				f.Routes, lines[r.ID] = append(f.Routes, r), n.Line
				if p.Faults() == 0 {
					f.digests[r.ID] = p.digest(n)
				}
			}
		},
	})
	if len(f.Routes) == 0 && p.Faults() == 0 {
		p.Failf(n, "there are no routes")
	}
	return f
}

var (
	// What is meant for PostgreSQL must not become a file that is named after its password.
	connectionString = regexp.MustCompile(`(?i)^\s*(postgres(ql)?:|(host|hostaddr|port|dbname|user|password|service|sslmode)\s*=)`)
	// An @ past the host means that part of a password would be taken for a name, and shown.
	strayAt = regexp.MustCompile(`[/?#].*@`)
)

// CheckStore refuses a location that is neither a path nor a PostgreSQL URL.
func CheckStore(location string) error {
	switch scheme, rest, isURL := strings.Cut(location, "://"); {
	case strings.TrimSpace(location) == "":
		return errors.New("the value is empty")
	case isURL && scheme != "postgres" && scheme != "postgresql", !isURL && connectionString.MatchString(location), location == ":memory:":
		return errors.New("a store is a file's path, or a postgres:// URL")
	case isURL && strayAt.MatchString(rest):
		return errors.New("the store's URL has an @ after a /, ? or #; in a password or a parameter, write these as %40, %2F, %3F and %23")
	}
	return nil
}

// CheckAdvertise refuses what other instances could not forward messages to.
func CheckAdvertise(text string) error {
	if u, err := driver.ParseURL(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(text, "@?#") {
		return errors.New("advertise wants the URL of this instance's monitor, such as http://10.0.0.7:8081")
	}
	return nil
}
