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
	// Entries are the same faults, with how they were written.
	Entries []Entry
	// Explore has the processes that say whether an exploration may hurt them.
	Explore map[string]bool
	// Dir is the folder in which the processes run.
	Dir string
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
	// Branch, if set, is called for each entry under the key receive, once the settings have
	// their values. It returns the keys that the entry may have, among them url and name.
	// Its check is called once the entry has been read.
	Branch func() (keys map[string]Setting, check func() error)
}

// A Setting takes the value of a key, or with Repeats each one of a list.
type Setting struct {
	Set     func(value string) error
	Repeats bool
	// Path says that a relative value, other than "-", starts from the scenario's folder.
	Path bool
}

type parser struct {
	*yamlfile.Parser
	Options
	faults  []Entry
	explore map[string]bool
	stage   stage.Stage
	dir     string // the file's, unless it names another
	names   map[string]bool
}

// Load reads a scenario, picks its ports and writes its files. It starts nothing.
// Its error names every fault, each with its line.
func Load(path string, opts Options) (*Scenario, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	p := &parser{Options: opts, names: map[string]bool{}, explore: map[string]bool{}}
	var root *yaml.Node
	if p.Parser, root, err = yamlfile.Parse(path, data); err != nil {
		return nil, err
	}
	if p.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, err
	}
	p.Define("work", opts.Work)

	// Each of these may name what those before it define, wherever it stands.
	var reads [6][]func()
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
	add(1, "dir", p.folder)
	add(1, "files", func(n *yaml.Node) { p.Members(n, p.file) })
	add(2, "links", each(p.link))
	add(2, "processes", each(p.process))
	add(3, "faults", each(p.fault))
	for key, s := range opts.Settings {
		add(4, key, p.reader(key, s))
	}
	if opts.Branch != nil {
		add(5, "receive", each(p.branch))
	}
	p.Mapping(root, keys)
	for _, turn := range reads {
		for _, read := range turn {
			read()
		}
	}
	s := &Scenario{Stage: p.stage, Entries: p.faults, Explore: p.explore, Dir: p.dir}
	for _, e := range p.faults {
		s.Faults = append(s.Faults, e.Fault)
	}
	return s, p.Err()
}

// reader returns the function that reads a setting's value, or its list of them.
func (p *parser) reader(key string, s Setting) func(*yaml.Node) {
	return func(n *yaml.Node) {
		values := []*yaml.Node{n}
		if s.Repeats {
			values = p.List(n)
		}
		for _, value := range values {
			p.setting(value, key, s)
		}
	}
}

func (p *parser) setting(n *yaml.Node, key string, s Setting) {
	before := p.Faults()
	value := p.URL(n)
	if p.Faults() > before {
		return
	}
	if s.Path && value != "-" && strings.TrimSpace(value) != "" {
		value = p.path(value)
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
