package policy

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/yamlfile"
)

// AddClock returns a configuration's text with one more folder under the key clock.
// If it had no such key, it gets the others too. All else stays as it was typed.
func AddClock(name string, data []byte, folder string, others []string) ([]byte, error) {
	list, err := clockList(name, data)
	if err != nil {
		return nil, err
	}
	text, newline := string(data), "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	item := asGlob(folder)
	switch {
	case list == nil:
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += newline
		}
		text += "clock:" + newline
		for _, f := range append(slices.Clone(others), folder) {
			text += "  - " + asGlob(f) + newline
		}
	case holds(list, folder):
	case list.Kind == yaml.SequenceNode && list.Style&yaml.FlowStyle == 0:
		at := offsetOf(text, list)
		text = text[:at] + "- " + item + newline + strings.Repeat(" ", list.Column-1) + text[at:]
	case list.Kind == yaml.SequenceNode:
		at := offsetOf(text, list) + len("[")
		if len(list.Content) > 0 {
			item += ", "
		}
		text = text[:at] + item + text[at:]
	}
	if list, err = clockList(name, []byte(text)); err != nil || list == nil || !holds(list, folder) {
		return nil, fmt.Errorf("%s: cannot add %s to the key clock: write that as a list such as [a, b], in a UTF-8 file", name, folder)
	}
	return []byte(text), nil
}

// clockList returns the value of the key clock, or nil.
func clockList(name string, data []byte) (list *yaml.Node, err error) {
	p, root, err := yamlfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	p.Members(root, func(key, value *yaml.Node) {
		if key.Value == "clock" {
			list = value
		}
	})
	return list, p.Err()
}

func holds(list *yaml.Node, folder string) bool {
	return slices.ContainsFunc(list.Content, func(n *yaml.Node) bool { return n.Value == folder })
}

// asGlob spells a path as a YAML value.
func asGlob(path string) string {
	if strings.ContainsAny(path, ` ,:#'"[]{}&*!|>%@`+"`") {
		return fmt.Sprintf("%q", path)
	}
	return path
}

// offsetOf returns where a node begins. YAML counts characters, after any byte order mark.
func offsetOf(text string, n *yaml.Node) int {
	rest := strings.TrimPrefix(text, "\ufeff")
	for range n.Line - 1 {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	line := []rune(rest)
	return len(text) - len(string(line[min(n.Column-1, len(line)):]))
}
