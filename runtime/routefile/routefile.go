package routefile

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

// A File is a route file that has been checked. Its transports are not open.
type File struct {
	Settings
	Routes []runtime.Route
	// Positions has one entry for each route whose source keeps a backlog for it.
	Positions []Position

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
func Load(path string, opts transport.Options) (*File, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, opts)
}

// Parse is [Load] for a file's content. The folder of name is the default for [transport.Options.Dir].
func Parse(name string, data []byte, opts transport.Options) (*File, error) {
	p, root, err := yamlfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	opts.Dir = cmp.Or(opts.Dir, filepath.Dir(name))
	return (&parser{Parser: p, opts: opts.WithDefaults()}).parse(root, data)
}

// A parser reads one route file.
type parser struct {
	*yamlfile.Parser
	opts        transport.Options
	skipFormer  bool
	setsSubject bool // in the route that is being read
}

func (p *parser) parse(root *yaml.Node, source []byte) (*File, error) {
	f := p.file(root)
	if err := p.Err(); err != nil {
		return nil, err
	}
	f.source = source
	return f, nil
}

func (p *parser) file(n *yaml.Node) *File {
	f := &File{Settings: Settings{Store: runtime.DefaultStore, ShutdownTimeout: runtime.DefaultShutdownTimeout}}
	f.digests = map[string]digest{}
	p.Mapping(n, p.fileKeys(f))
	if len(f.Routes) == 0 && p.Faults() == 0 {
		p.Failf(n, "there are no routes")
	}
	return f
}

func (p *parser) fileKeys(f *File) yamlfile.Keys {
	return yamlfile.Keys{
		"monitor": func(n *yaml.Node) {
			var err error
			f.Monitor, err = netaddr.Listen(p.Text(n))
			p.Check(n, err)
		},
		"monitor_token": func(n *yaml.Node) { f.MonitorToken = strings.TrimSpace(p.Filled(n)) },
		"advertise": func(n *yaml.Node) {
			f.Advertise = p.Text(n)
			p.Check(n, CheckAdvertise(f.Advertise))
		},
		"store": func(n *yaml.Node) {
			f.Store = p.URL(n)
			p.Check(n, urltext.CheckStore(f.Store))
		},
		"lease_ttl": func(n *yaml.Node) {
			if f.LeaseTTL = p.Duration(n); f.LeaseTTL > 0 && f.LeaseTTL < time.Second {
				p.Failf(n, "a lease must last at least 1s")
			}
		},
		"shutdown_timeout": func(n *yaml.Node) { f.ShutdownTimeout = p.Duration(n) },
		"routes": func(n *yaml.Node) {
			lines, positionLines := map[string]int{}, map[string]int{}
			for _, n := range p.List(n) {
				r, position := p.route(n)
				if line, taken := lines[r.ID]; taken && r.ID != "" {
					p.Failf(n, "the route on line %d has the ID %s too", line, r.ID)
				} else if line, taken := positionLines[position.Name]; taken && r.ID != "" {
					p.Failf(n, "the route on line %d keeps its position under %s too", line, position.Name)
				}
				positionLines[position.Name] = n.Line
				f.Routes, lines[r.ID] = append(f.Routes, r), n.Line
				if p.Faults() == 0 {
					f.digests[r.ID] = p.digest(n)
					f.addPosition(position, r.From)
				}
			}
		},
	}
}
