package routefile

import (
	"log/slog"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

// An Outline is what a route file says about its store: where it is, and the names
// under which the routes keep messages there.
type Outline struct {
	Store  string
	routes []runtime.Route // they cannot run
}

// LoadOutline reads a route file without the variables and certificates that only
// its routes need. If location is set, it stands for the file's store.
func LoadOutline(path, location string) (*Outline, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	yamlParser, root, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	p := &parser{Parser: yamlParser, opts: transport.Options{Logger: slog.New(slog.DiscardHandler), Dir: filepath.Dir(path)}}
	f := &File{Settings: Settings{Store: runtime.DefaultStore}}

	// Unknown keys stay faults, since a misspelled store would select another.
	keys := p.fileKeys(f)
	for name := range keys {
		if name != "store" || location != "" {
			keys[name] = func(*yaml.Node) {}
		}
	}
	keys["routes"] = func(list *yaml.Node) {
		for _, n := range p.List(list) {
			f.Routes = append(f.Routes, p.outlineRoute(n))
		}
	}
	p.Mapping(root, keys, "routes")
	if err := p.Err(); err != nil {
		return nil, err
	}
	if location != "" {
		f.Store = location
	}
	return f.Outline(), nil
}

func (p *parser) outlineRoute(route *yaml.Node) (r runtime.Route) {
	p.Members(route, func(key, n *yaml.Node) {
		switch key.Value {
		case "id":
			r.ID = p.id(n)
		case "delivery":
			r.Delivery = p.delivery(n)
		case "from":
			// Its faults do not count: a source that cannot be made stays nil.
			aside := &parser{Parser: new(yamlfile.Parser)}
			source := connect(aside, n, p.opts, open.Receiver)
			if aside.Faults() == 0 {
				r.From = source
			}
		case "to":
			for _, name := range targetNames(p.List(n)) {
				r.To = append(r.To, runtime.Target{Name: name})
			}
		}
	})
	return r
}

// Outline returns the outline of a file that was read in full.
func (f *File) Outline() *Outline { return &Outline{Store: f.Store, routes: f.Routes} }

// Has reports whether there is a route with an ID.
func (o *Outline) Has(id string) bool {
	return slices.ContainsFunc(o.routes, func(r runtime.Route) bool { return r.ID == id })
}

// Drains reports whether a queue of the outbox is a route's. A route whose source
// is not known, for lack of a variable, counts as one that may need its queues.
func (o *Outline) Drains(q store.Queue) bool {
	return slices.ContainsFunc(o.routes, func(r runtime.Route) bool { return r.Drains(q) })
}
