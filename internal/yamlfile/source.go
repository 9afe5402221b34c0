package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// maxSize bounds a file, whose YAML takes many times that in memory.
const maxSize = 1 << 20

// Read returns the content of a file, unless that is too large.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s: it is over 1 MiB, the limit for a route file or a scenario", path)
	}
	return data, err
}

// Parse returns the one document of a file, which is null if the file is empty.
func Parse(name string, data []byte) (*Parser, *yaml.Node, error) {
	p := &Parser{name: name, source: linesOf(data)}
	var document, another yaml.Node
	d := yaml.NewDecoder(bytes.NewReader(data))
	switch err := d.Decode(&document); {
	case errors.Is(err, io.EOF):
		return p, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1}, nil
	case err != nil:
		return nil, nil, syntaxError(name, data, err)
	}
	for {
		err := d.Decode(&another)
		if errors.Is(err, io.EOF) {
			return p, document.Content[0], nil
		}
		if err != nil || !IsNull(another.Content[0]) {
			return nil, nil, fmt.Errorf("%s: more follows the first YAML document; make them one", name)
		}
	}
}

// lookalikes are what YAML stumbles over without naming it.
var lookalikes = []struct {
	line  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`^[ -]*(\w+:)?\x{a0}`), "has a no-break space; use a plain one"},
	{regexp.MustCompile("^```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile(`\x00`), "has a zero byte; save the file as UTF-8"},
}

// syntaxError adds the likely cause to an error of the YAML decoder.
func syntaxError(name string, data []byte, err error) error {
	for i, line := range linesOf(data) {
		for _, l := range lookalikes {
			if l.line.MatchString(line) {
				return fmt.Errorf("%s: %w (line %d %s)", name, err, i+1, l.cause)
			}
		}
	}
	return fmt.Errorf("%s: %w", name, err)
}

// linesOf returns the lines of a file in UTF-8, and none of any other.
func linesOf(data []byte) []string {
	if !utf8.Valid(data) {
		return nil
	}
	return strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n")
}
