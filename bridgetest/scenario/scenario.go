// Package scenario reads the file that describes a test with its processes,
// links and faults.
package scenario

import (
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/bridgetest/stage"
	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
)

// A Scenario is what a file adds to a test.
type Scenario struct {
	Stage  stage.Stage
	Faults []trial.Fault
}

// Options are what a scenario needs beyond its file.
type Options struct {
	Clock clock.Clock
	// Work is the folder for the scenario's own files, and for the logs.
	Work string
	// Self, if set, is the program that a command named bridgectl runs.
	Self string
	// Settings are the further keys that a file may have.
	Settings map[string]Setting
}

// A Setting takes the value of a key, or with Repeats each one of a list.
type Setting struct {
	Set     func(value string) error
	Repeats bool
}

type parser struct {
	*yamlfile.Parser
	Options
	faults []trial.Fault
	stage  stage.Stage
	dir    string // the file's
	names  map[string]bool
}

// Load reads a scenario, picks its ports and writes its files. It starts nothing.
// Its error names every fault, each with its line.
func Load(path string, opts Options) (*Scenario, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	p := &parser{Options: opts, names: map[string]bool{}}
	var root *yaml.Node
	if p.Parser, root, err = yamlfile.Parse(path, data); err != nil {
		return nil, err
	}
	if p.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, err
	}
	p.Define("work", opts.Work)

	// Each of these may name what those before it define, wherever it stands.
	var reads [5][]func()
	keys := yamlfile.Keys{}
	add := func(turn int, key string, read func(*yaml.Node)) {
		keys[key] = func(n *yaml.Node) { reads[turn] = append(reads[turn], func() { read(n) }) }
	}
	each := func(read func(*yaml.Node)) func(*yaml.Node) {
		return func(list *yaml.Node) {
			for _, n := range p.List(list) {
				read(n)
			}
		}
	}
	add(0, "ports", each(p.port))
	add(1, "files", func(n *yaml.Node) { p.Members(n, p.file) })
	add(2, "links", each(p.link))
	add(2, "processes", each(p.process))
	add(3, "faults", each(p.fault))
	for key, s := range opts.Settings {
		read := func(n *yaml.Node) { p.setting(n, key, s) }
		if s.Repeats {
			read = each(read)
		}
		add(4, key, read)
	}
	p.Mapping(root, keys)
	for _, turn := range reads {
		for _, read := range turn {
			read()
		}
	}
	return &Scenario{p.stage, p.faults}, p.Err()
}

func (p *parser) setting(n *yaml.Node, key string, s Setting) {
	before := p.Faults()
	value := p.URL(n)
	if p.Faults() > before {
		return
	}
	if strings.TrimSpace(value) == "" {
		p.Failf(n, "%s has no value", key)
	} else if err := s.Set(value); err != nil {
		p.Failf(n, "%s: %w", key, err)
	}
}

var validName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// name reads the name of a process or a link, which also names a log.
func (p *parser) name(n *yaml.Node) string {
	return yamlfile.Scalar(p.Parser, n, "a new name of letters, digits, dashes and underscores", func(name string) (string, bool) {
		taken := p.names[name]
		p.names[name] = true
		return name, !taken && validName.MatchString(name)
	})
}
