package scenario

import (
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/bridgetest/stage"
	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
)

func (p *parser) link(n *yaml.Node) {
	l := &stage.Link{Clock: p.Clock}
	p.Mapping(n, yamlfile.Keys{
		"name":   func(n *yaml.Node) { l.Name = p.name(n) },
		"listen": func(n *yaml.Node) { l.Listen = p.address(n) },
		"to":     func(n *yaml.Node) { l.To = p.address(n) },
	}, "name", "listen", "to")
	if l.Listen != "" && netaddr.Same(l.Listen, l.To) {
		p.Failf(n, "the link leads to itself")
	}
	p.stage.Links = append(p.stage.Links, l)
}

func (p *parser) address(n *yaml.Node) string {
	return yamlfile.Scalar(p.Parser, n, "a port, or an address such as 127.0.0.1:1883", func(text string) (string, bool) {
		address, err := netaddr.Listen(text)
		return address, err == nil
	})
}

func (p *parser) newProcess() *stage.Process {
	return &stage.Process{Dir: p.dir, StopSignal: syscall.SIGTERM, Timeout: time.Minute, Grace: 5 * time.Second, Clock: p.Clock, Censor: p.censor}
}

func (p *parser) censor(text string) string {
	if hide := p.Censor(); hide != nil {
		return hide(text)
	}
	return text
}

var signals = map[string]syscall.Signal{"TERM": syscall.SIGTERM, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT, "HUP": syscall.SIGHUP}

func (p *parser) process(n *yaml.Node) {
	proc := p.newProcess()
	var explore *yaml.Node
	p.Mapping(n, yamlfile.Keys{
		"explore": func(n *yaml.Node) { explore = n },
		"name":    func(n *yaml.Node) { proc.Name = p.name(n) },
		"run":     func(n *yaml.Node) { proc.Command = p.command(n) },
		"timeout": func(n *yaml.Node) { proc.Timeout = p.Duration(n) },
		"env": func(n *yaml.Node) {
			p.Members(n, func(name, value *yaml.Node) { proc.Env = append(proc.Env, p.Filled(name)+"="+p.Text(value)) })
		},
		"stop_signal": func(n *yaml.Node) {
			proc.StopSignal = yamlfile.Scalar(p.Parser, n, "TERM, INT, QUIT or HUP", func(name string) (syscall.Signal, bool) {
				s, ok := signals[strings.TrimPrefix(strings.ToUpper(name), "SIG")]
				return s, ok
			})
		},
		"ready": func(n *yaml.Node) {
			p.Mapping(n, yamlfile.Keys{
				"output": func(n *yaml.Node) { proc.Ready.Output = p.Filled(n) },
				"port":   func(n *yaml.Node) { proc.Ready.Address = p.address(n) },
				"http": func(n *yaml.Node) {
					proc.Ready.URL = yamlfile.Scalar(p.Parser, n, "an http:// or https:// URL", func(text string) (string, bool) {
						u, err := urltext.Parse(text)
						return text, err == nil && (u.Scheme == "http" || u.Scheme == "https")
					})
				},
			})
			if yamlfile.IsNull(n) || n.Kind == yaml.MappingNode && len(n.Content) == 0 {
				p.Failf(n, "ready needs output, port or http")
			}
		},
	}, "name", "run")
	if explore != nil {
		p.explore[proc.Name] = p.Boolean(explore)
	}
	proc.Log = filepath.Join(p.Work, proc.Name+".log")
	p.stage.Processes = append(p.stage.Processes, proc)
}

// command reads a list of words, or a text that is split at its spaces. No shell
// sees it, so a value from the environment stays one word.
func (p *parser) command(n *yaml.Node) (words []string) {
	items := p.List(n)
	if n.Kind == yaml.ScalarNode {
		items = nil
		if strings.ContainsAny(n.Value, `"'|&;<>\`) {
			p.Failf(n, "no shell reads this command; write it as a list of words, such as [sh, -c, TEXT]")
		}
		for word := range strings.FieldsSeq(n.Value) {
			items = append(items, &yaml.Node{Kind: yaml.ScalarNode, Value: word, Line: n.Line})
		}
	}
	for _, item := range items {
		words = append(words, p.Text(item))
	}
	if len(words) == 0 {
		p.Failf(n, "the command is empty")
	} else if words[0] == "bridgectl" && p.Self != "" {
		words[0] = p.Self
	}
	return words
}
