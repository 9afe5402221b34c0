package scenario

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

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

// folder reads dir.
func (p *parser) folder(n *yaml.Node) {
	p.dir = p.path(p.Filled(n))
	if info, err := os.Stat(p.dir); err != nil || !info.IsDir() {
		p.Failf(n, "%s is not a folder", p.dir)
	}
}

// path resolves a path against the scenario's folder.
func (p *parser) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.dir, path)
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
