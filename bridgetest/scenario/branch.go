package scenario

import (
	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
)

// branch reads one entry under receive: a URL, or a mapping that has one.
func (p *parser) branch(n *yaml.Node) {
	settings, check := p.Branch()
	before := p.Faults()
	url, named := n, false
	if n.Kind == yaml.MappingNode {
		keys := yamlfile.Keys{}
		for key, s := range settings {
			keys[key] = p.reader(key, s)
		}
		keys["url"] = func(n *yaml.Node) {
			url = n
			p.setting(n, "url", settings["url"])
		}
		keys["name"] = func(n *yaml.Node) {
			named = true
			p.Check(n, settings["name"].Set(p.Filled(n)))
		}
		p.Mapping(n, keys, "url")
	} else {
		p.setting(n, "receive", settings["url"])
	}
	if p.Faults() > before {
		return
	}
	if !named {
		// As it is written, it is the same in every run, and has nothing from the environment.
		p.Check(url, settings["name"].Set(urltext.Show(url.Value)))
	}
	p.Check(n, check())
}
