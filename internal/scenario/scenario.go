// Package scenario reads the file that describes a test with its processes,
// links and faults.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/bridgetest"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
)

// A Scenario is what a file adds to a test.
type Scenario struct {
	Stage  bridgetest.Stage
	Faults []bridgetest.Fault
}

// Options are what a scenario needs beyond its file.
type Options struct {
	Clock clock.Clock
	// Work is the folder for the scenario's own files, and for the logs.
	Work string
	// Settings are the further keys that a file may have, each with what takes a value of it.
	Settings map[string]func(value string) error
}

type parser struct {
	*yamlfile.Parser
	Options
	faults []bridgetest.Fault
	stage  bridgetest.Stage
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
	for key, set := range opts.Settings {
		add(4, key, each(func(n *yaml.Node) { p.Check(n, set(p.URL(n))) }))
	}
	p.Mapping(root, keys)
	for _, turn := range reads {
		for _, read := range turn {
			read()
		}
	}
	return &Scenario{p.stage, p.faults}, p.Err()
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

func (p *parser) port(n *yaml.Node) {
	name := p.Filled(n)
	if !validName.MatchString(name) || strings.Contains(name, "-") || name == "work" {
		p.Failf(n, "%q cannot name a port; use letters, digits and underscores", name)
	}
	port, err := p.freePort()
	p.Check(n, err)
	p.Define(name, port)
}

// freePort picks below the ports that systems give to outgoing connections, one of
// which could otherwise take it while its server is down.
func (p *parser) freePort() (port string, err error) {
	for range 100 {
		if port = strconv.Itoa(10_000 + rand.N(22_000)); p.names[port] {
			continue
		}
		var socket net.Listener
		if socket, err = new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:"+port); err == nil {
			p.names[port] = true
			return port, socket.Close()
		}
	}
	return "", fmt.Errorf("there is no free port: %w", err)
}

func (p *parser) file(key, value *yaml.Node) {
	name, text := p.Filled(key), p.Text(value)
	if !filepath.IsLocal(name) {
		p.Check(key, errors.New("a file must be named by a path within the work folder"))
		return
	}
	path := filepath.Join(p.Work, name)
	p.Check(key, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
}
