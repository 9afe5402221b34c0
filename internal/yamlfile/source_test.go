package yamlfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestSyntaxErrorsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n\t- b":       "line 2 is indented with a tab",
		"a:\u00a0b\nc: d": "line 1 has a no-break space",
		"```yaml\na: b":   "line 1 is a Markdown fence",
		"a\x00:\x00":      "line 1 has a zero byte",
		"a: b: c":         "f: yaml: mapping values",
	} {
		err := syntaxError("f", []byte(text), yaml.Unmarshal([]byte(text), new(yaml.Node)))
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %s", text, err, want)
		}
	}
}

func TestReadIsBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	for size, fits := range map[int]bool{maxSize: true, maxSize + 1: false} {
		if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
		if data, err := Read(path); fits != (err == nil) || fits && len(data) != size {
			t.Errorf("%d bytes: read %d, %v", size, len(data), err)
		}
	}
}
