package explore

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
)

// A document is a scenario's file with the command line's flags written in. Names
// from the environment stay names, since their values may be secrets.
type document struct {
	keys      []string
	values    map[string]*yaml.Node
	variables []string // of the environment
	sensitive []string // the flags whose values may hold secrets
}

// readDocument reads a scenario that is known to be valid, and whose folder is dir.
func readDocument(path, dir string, flags []Flag) (*document, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	p, root, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	d := &document{values: map[string]*yaml.Node{}}
	d.set("dir", literal(dir))
	p.Members(root, func(key, value *yaml.Node) {
		if key.Value != "dir" {
			d.set(key.Value, value)
		}
	})
	given := map[string][]*yaml.Node{}
	for _, f := range flags {
		if f.Name == "from" {
			if f.Value, err = filepath.Abs(f.Value); err != nil {
				return nil, err
			}
		}
		if name := "--" + f.Name; f.mayHoldSecret() && !slices.Contains(d.sensitive, name) {
			d.sensitive = append(d.sensitive, name)
		}
		key := strings.ReplaceAll(f.Name, "-", "_")
		given[key] = append(given[key], literal(f.Value))
		if values := given[key]; len(values) == 1 {
			d.set(key, values[0])
		} else {
			d.set(key, &yaml.Node{Kind: yaml.SequenceNode, Content: values})
		}
	}
	defined := []string{"work"}
	if ports := d.values["ports"]; ports != nil {
		for _, n := range p.List(ports) {
			defined = append(defined, n.Value)
		}
	}
	for _, key := range d.keys {
		d.noteVariables(detached(d.values[key]), defined)
	}
	return d, p.Err()
}

// mayHoldSecret reports whether a flag's value has a part that no report shows.
func (f Flag) mayHoldSecret() bool {
	switch f.Name {
	case "send", "receive":
		return urltext.Show(f.Value) != f.Value
	case "header":
		return strings.Contains(f.Value, "=")
	}
	return false
}

// describeSensitive warns of the flags that may have put secrets in the file.
func describeSensitive(flags []string) string {
	return "holds the values of " + strings.Join(flags, ", ") + "; put ${NAME} in place of any secret before you share it"
}

func (d *document) set(key string, value *yaml.Node) {
	if d.values[key] == nil {
		d.keys = append(d.keys, key)
	}
	d.values[key] = value
}

var reference = regexp.MustCompile(`\$\$\{|\$\{(\w+)\}`)

func (d *document) noteVariables(n *yaml.Node, defined []string) {
	for _, match := range reference.FindAllStringSubmatch(n.Value, -1) {
		if name := match[1]; name != "" && !slices.Contains(defined, name) && !slices.Contains(d.variables, name) {
			d.variables = append(d.variables, name)
		}
	}
	for _, child := range n.Content {
		d.noteVariables(child, defined)
	}
}

// with returns the text of the scenario with a schedule in place of its own, less the
// checks that no bridge could pass under the faults that the exploration has chosen.
func (d *document) with(s schedule) ([]byte, error) {
	omitted := []string{"count", "faults"}
	if len(s.faults) == 0 {
		omitted = append(omitted, "max_recovery")
	}
	faults := &yaml.Node{Kind: yaml.SequenceNode}
	for _, f := range s.faults {
		faults.Content = append(faults.Content, f.node())
		if f.kind != nil {
			omitted = append(omitted, "max_p99")
		}
		if f.kind != nil && f.kind.unconfirms {
			omitted = append(omitted, "no_duplicates", "max_duplicates")
		}
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range d.keys {
		value := detached(d.values[key])
		if key == "receive" {
			omit(value, omitted)
			for _, branch := range value.Content {
				omit(branch, omitted)
			}
		}
		root.Content = append(root.Content, scalar(key), value)
	}
	omit(root, omitted)
	root.Content = append(root.Content, scalar("count"), scalar(strconv.Itoa(s.count)), scalar("faults"), faults)

	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(detached(root))
	return text.Bytes(), err
}

// omit takes keys out of a mapping, and leaves any other node alone.
func omit(n *yaml.Node, keys []string) {
	if n.Kind != yaml.MappingNode {
		return
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		if !slices.Contains(keys, pair[0].Value) {
			kept = append(kept, pair...)
		}
	}
	n.Content = kept
}

func (f fault) node() *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	after := fmt.Sprint(f.After, " sent")
	if f.Arrived {
		after = fmt.Sprint(f.After, " received")
	}
	n.Content = append([]*yaml.Node{scalar("after"), scalar(after)}, f.Action...)
	if f.Until > 0 {
		n.Content = append(n.Content, scalar("until"), scalar(fmt.Sprint(f.Until, " sent")))
	}
	if f.For > 0 {
		n.Content = append(n.Content, scalar("for"), scalar(f.For.String()))
	}
	return n
}

// detached copies a node without aliases, whose anchors may be left out, and without comments, which may no longer be true.
func detached(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return detached(n.Alias)
	}
	clone := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	for _, child := range n.Content {
		clone.Content = append(clone.Content, detached(child))
	}
	return clone
}

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// literal is a value that is read back as it is, whatever it holds.
func literal(text string) *yaml.Node {
	n := scalar(strings.ReplaceAll(text, "${", "$${"))
	n.Style = yaml.DoubleQuotedStyle
	return n
}
