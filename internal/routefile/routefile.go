// Package routefile reads the route file, and makes the routes that it describes.
package routefile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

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
	Store           string
	ShutdownTimeout time.Duration
}

// Load reads a route file. Its error names every fault, each with its line.
func Load(path string, opts driver.Options) (*File, error) {
	data, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, opts)
}

// Parse is [Load] for a file's content.
func Parse(name string, data []byte, opts driver.Options) (*File, error) {
	var document, another yaml.Node
	d := yaml.NewDecoder(bytes.NewReader(data))
	switch err := d.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s: there are no routes", name)
	case err != nil:
		return nil, syntaxError(name, data, err)
	}
	if err := d.Decode(&another); !errors.Is(err, io.EOF) && (err != nil || !isNull(another.Content[0])) {
		return nil, fmt.Errorf("%s: more follows the first YAML document; put all routes in one list", name)
	}
	p := &parser{name: name, source: linesOf(data), opts: opts.WithDefaults()}
	f := p.file(document.Content[0])
	f.source = data
	return p.finish(f)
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
	p := &parser{opts: opts.WithDefaults()}
	return p.finish(p.file(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("routes"), route}}))
}

func (p *parser) file(n *yaml.Node) *File {
	f := &File{Settings: Settings{Store: runtime.DefaultStore, ShutdownTimeout: runtime.DefaultShutdownTimeout}}
	f.digests = map[string]digest{}
	p.mapping(n, keys{
		"monitor": func(n *yaml.Node) {
			var err error
			f.Monitor, err = driver.ListenAddress(p.text(n))
			p.check(n, err)
		},
		"monitor_token":    func(n *yaml.Node) { f.MonitorToken = strings.TrimSpace(p.filled(n)) },
		"store":            func(n *yaml.Node) { f.Store = p.filled(n) },
		"shutdown_timeout": func(n *yaml.Node) { f.ShutdownTimeout = p.duration(n) },
		"routes": func(n *yaml.Node) {
			lines := map[string]int{}
			for _, n := range p.list(n) {
				r := p.route(n)
				if line, taken := lines[r.ID]; taken && r.ID != "" {
					p.failf(n, "the route on line %d has the ID %s too", line, r.ID)
				}
				f.Routes, lines[r.ID] = append(f.Routes, r), n.Line
				if p.errs == nil {
					f.digests[r.ID] = p.digest(n)
				}
			}
		},
	})
	if len(f.Routes) == 0 && p.errs == nil {
		p.failf(n, "there are no routes")
	}
	return f
}
